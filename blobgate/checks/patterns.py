"""Regular expressions that mean one thing on every part of a file.

pandas picks Python's engine or Arrow's by the cells at hand, and the two read a few spellings in different ways.
"""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

# Only Arrow's engine knows these.
_POSIX_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
    "[:blank:]": r" \t",
    "[:space:]": r" \t\n\r\f\v",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:print:]": " -~",
}
_ESCAPE_OR_SET = r"\\.|\[\^?\]?(?:\\.|[^\]])*\]"
# It matches anywhere, and makes pandas use Python's engine.
_EMPTY_LOOKAHEAD = "(?=)"


@lru_cache(maxsize=256)
def unambiguous(pattern: str) -> str:
    """Raises re.error."""
    for name, signs in _POSIX_CLASSES.items():
        pattern = pattern.replace(name, signs)
    # To Arrow's engine, {,2} is plain text.
    pattern = re.sub(rf"{_ESCAPE_OR_SET}|\{{(,\d*\}})", _with_lower_bound, pattern)
    pattern = _without_captures(pattern)
    is_verbose = re.compile(pattern).flags & re.VERBOSE
    try:
        pc.match_substring_regex(pa.array([""]), pattern)
    except pa.ArrowInvalid:
        return pattern + ("\n" if is_verbose else "") + _EMPTY_LOOKAHEAD
    return _with_plain_end(pattern)


def _without_captures(pattern: str) -> str:
    """pandas warns of groups that capture. They must stay where the pattern refers to one."""
    opening = rf"{_ESCAPE_OR_SET}|(\((?:\?P<\w+>|(?!\?)))"
    plain = re.sub(opening, lambda found: "(?:" if found[1] else found[0], pattern)
    try:
        re.compile(pattern)
        re.compile(plain)
    except re.error:
        return pattern
    return plain


def _with_plain_end(pattern: str) -> str:
    """A last $ is spelled out as what Python means by it, which spares pandas a search for line ends in every cell."""
    ends_with_anchor = re.search(r"(?<!\\)\$\Z", pattern)
    if not ends_with_anchor or re.compile(pattern).flags & re.MULTILINE:
        return pattern
    return pattern.removesuffix("$") + r"\n?\Z"


def _with_lower_bound(found: re.Match[str]) -> str:
    return "{0" + found[1] if found[1] else found[0]
