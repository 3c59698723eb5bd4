"""Bytes in, parts out: each row with its line, or else an account of why it is no row of data."""

from blobgate.reading.column import Column, Context, Stated
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader, Source
from blobgate.reading.view import Lens, View

__all__ = [
    "Column",
    "Context",
    "Layout",
    "Lens",
    "Part",
    "Projection",
    "ReadRequest",
    "Reader",
    "Source",
    "Stated",
    "Unreadable",
    "View",
]
