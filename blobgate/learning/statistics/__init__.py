"""A file in a few figures a column, and what those figures over several files amount to."""
