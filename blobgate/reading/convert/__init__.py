"""From cells as they were written to numbers, dates and missing values."""
