"""The `mirror` spider: file names, rewriting, the copy on disk, and serving it."""
