"""What happens around a crawl: progress while it runs, and its outputs and summary when it closes."""
