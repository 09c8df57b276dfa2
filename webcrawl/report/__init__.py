"""What a run came to: the summary and report.html."""
