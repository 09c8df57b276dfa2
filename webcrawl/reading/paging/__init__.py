"""The way from one page of a listing to the next."""
