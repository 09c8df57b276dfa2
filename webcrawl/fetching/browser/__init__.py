"""Pages in Chromium. It is imported only when a page needs it, as Playwright is slow to load."""
