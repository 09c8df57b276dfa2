"""What a body holds, as a pure function of its bytes and its URL."""
