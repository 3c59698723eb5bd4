"""Data Docs in storage: the pages that a run writes, and writing them all anew."""

from blobgate.service.site.website import Site

__all__ = ["Site"]
