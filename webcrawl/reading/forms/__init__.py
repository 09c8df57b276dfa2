"""A page's forms, and what a browser would send for them."""
