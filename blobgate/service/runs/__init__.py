"""A run, from the message that asks for it to its last alert."""
