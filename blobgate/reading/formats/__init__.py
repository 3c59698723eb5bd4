"""One reader for each format, and the registry that picks it."""
