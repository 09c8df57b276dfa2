"""Search in a browser, for sites whose search needs scripts."""
