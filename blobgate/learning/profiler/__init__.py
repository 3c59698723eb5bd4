"""Learning a suite from good files, and giving a new feed its place in a config folder."""
