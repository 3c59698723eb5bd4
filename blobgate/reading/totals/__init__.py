"""Rows that add up other rows, as spreadsheets and reports have.

Checked as data, such a row doubles every sum. Dropped unasked, it reaches downstream unseen. One that does not add up
shows that the file has lost rows. Looking for them takes a pass over all columns, so it is done only on a suspicion.
"""

from blobgate.reading.totals.labels import LABEL_WORDS, has_label
from blobgate.reading.totals.search import Totals, find_totals

__all__ = ["LABEL_WORDS", "Totals", "find_totals", "has_label"]
