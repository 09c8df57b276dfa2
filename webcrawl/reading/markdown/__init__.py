"""One Markdown writer, for articles, manuals and selectors alike."""
