"""The known word that a misspelled one was meant to be."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# How alike two words must be, from 0 to 1: for a slip of the hand, and for a guess where nothing is nearer.
_CLOSE = 0.75
_DISTANT = 0.5
_NEGATION = re.compile(r"(?:^|(?<=_))(?:(?:not|non|no|never)(?:_|$)|(?:not|non)(?=null))")


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a space before it, or nothing.

    It never offers the opposite of what was written: `to_be_not_null` is not a slip for `to_be_null`.
    """
    meant = _meant(str(word), list(known))
    if meant is None:
        return ""
    return f" Did you mean `{meant}`?"


def _meant(word: str, known: list[str]) -> str | None:
    for name in known:
        if sorted(name) == sorted(word):
            return name
    if _NEGATION.search(word):
        return _negated_match(word, known)
    nearest = _nearest(word, known)
    if nearest and _NEGATION.search(nearest):
        # `to_be_outliers` is as near to `to_not_be_outliers` as a slip would be.
        return None
    return nearest


def _negated_match(word: str, known: list[str]) -> str | None:
    """The known word that denies what `word` denies, wherever either has its "not"."""
    denials = {_NEGATION.sub("", name): name for name in known if _NEGATION.search(name)}
    nearest = _nearest(_NEGATION.sub("", word), [_NEGATION.sub("", name) for name in known])
    return denials.get(nearest or "")


def _nearest(word: str, known: list[str]) -> str | None:
    abbreviations = [name for name in known if word.startswith(name)]
    close = get_close_matches(word, known, 1, _CLOSE)
    found = close or abbreviations or get_close_matches(word, known, 1, _DISTANT)
    return next(iter(found), None)
