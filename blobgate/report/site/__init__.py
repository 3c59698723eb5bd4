"""The website: its pages, their charts and templates, and the same as a zip file."""
