"""What a run found, in words for the person who sent the file."""

from blobgate.findings.checks import check_results, unread
from blobgate.findings.problems import Findings, find
from blobgate.findings.split import split_rows

__all__ = ["Findings", "check_results", "find", "split_rows", "unread"]
