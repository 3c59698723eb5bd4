"""Matching a file's name against a route's pattern. The sender chooses the name, so no match may take long."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

import regex

from blobgate.errors import RulesError

# A match takes microseconds unless it backtracks without end. All other threads wait for it.
_REGEX_SECONDS = 0.1
_MOST_COMPILED = 32_768
_WILDCARD = re.compile(r"\*\*/|[*?]")
# Plain characters from the start, short of one that a quantifier could make optional, even from behind a comment.
_PLAIN_START = re.compile(r"\^?((?:[A-Za-z0-9_/-](?![*?{]|\(\?#))*)")


class SlowRegex(RulesError):
    """A route's regex was stopped before it could tell whether it matches a name."""


def glob_matches(pattern: str, name: str) -> bool:
    """In any letter case. A pattern without "/" matches in any folder; in one with it, `*` spans folders."""
    pattern = pattern.casefold()
    name = name.casefold()
    if "/" not in pattern:
        return fnmatchcase(name.rpartition("/")[2], pattern)
    pattern = pattern.lstrip("/")
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))


def regex_groups(pattern: str, name: str) -> dict[str, str] | None:
    """The named groups that took part, or None where the whole name does not match. Raises SlowRegex."""
    try:
        # The limit counts the time of all threads, so none of them may run meanwhile.
        found = compiled(pattern).fullmatch(name, timeout=_REGEX_SECONDS, concurrent=False)
    except TimeoutError:
        raise SlowRegex(
            f"routes.yml: a route's `regex` took over {_REGEX_SECONDS} seconds on the file's name. Look for a repeat "
            "of something that can match in several ways, as in (a|aa)+."
        ) from None
    if found is None:
        return None
    return {key: value for key, value in found.groupdict().items() if value is not None}


@lru_cache(maxsize=_MOST_COMPILED)
def compiled(pattern: str) -> regex.Pattern[str]:
    """`regex` reads the syntax of Python's `re`, and unlike that it can be stopped."""
    return regex.compile(pattern, regex.VERSION0)


def glob_clue(pattern: str) -> str:
    """Text that every matching name holds once its case is folded. It may be empty."""
    before_any_set = pattern.casefold().lstrip("/").partition("[")[0]
    return max(_WILDCARD.split(before_any_set), key=len)


def regex_clue(pattern: str) -> str:
    """Text that every matching name holds once its case is folded. It may be empty."""
    found = _PLAIN_START.match(pattern)
    if found is None or _may_branch_at_top(pattern):
        return ""
    return found[1].casefold()


def _may_branch_at_top(pattern: str) -> bool:
    """Whether a `|` may stand outside all groups. Sets and comments can hide brackets, so with them any `|` may."""
    bare = re.sub(r"\\.", "", pattern, flags=re.DOTALL)
    if "[" not in bare and "#" not in bare:
        while (flatter := re.sub(r"\([^()]*\)", "", bare)) != bare:
            bare = flatter
    return "|" in bare
