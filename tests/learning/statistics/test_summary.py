"""Summaries are stored, and a later version must read them."""

from blobgate.learning.statistics.summary import Summary

STORED_FIGURES = (
    "filled", "unsure", "stray", "distinct", "top", "upper", "lower", "span", "least", "most", "low", "high",
    "median", "mean", "spread", "kurtosis", "plain_mean", "plain_spread",
)  # fmt: skip


def test_every_stored_field_is_read_and_written_again():
    full = dict.fromkeys(STORED_FIGURES, 2) | dict.fromkeys(("rising", "whole", "amounts"), True)
    full |= {"kind": "text", "counts": {"ab": 2}, "shapes": ["^[a-z]+$"], "near": [1, 3]}
    stored = {
        "rows": 2,
        "header": ["full", "bare"],
        "ordered": True,
        "columns": {"full": full, "bare": {"kind": "empty"}},
        "content": "0f",
        "moved": ["rows"],
        "version": 1,
    }
    assert Summary.from_dict(stored).to_dict() == stored
