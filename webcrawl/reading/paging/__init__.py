"""Find the link or control that leads to a listing's next page."""
