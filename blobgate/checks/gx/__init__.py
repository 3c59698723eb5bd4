"""The only code that imports Great Expectations."""
