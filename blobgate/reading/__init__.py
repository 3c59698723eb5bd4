"""Bytes in, a table out, with its structure problems and line numbers."""

from blobgate.reading.column import Column, Lens, View
from blobgate.reading.formats import read, read_frame
from blobgate.reading.table import Table, Unreadable, Wants

__all__ = ["Column", "Lens", "Table", "Unreadable", "View", "Wants", "read", "read_frame"]
