"""Parse a response body. Everything here is a pure function of the bytes and the URL."""
