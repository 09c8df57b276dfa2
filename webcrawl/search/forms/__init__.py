"""Which form or box searches, and how to fill it in."""
