"""Rows among the data that are no data: blank ones, ruled lines, the titles and header again, and a row count."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from blobgate.reading.account import Account, RowFault, Skip
from blobgate.reading.arrays import Rows, by_chunk, matching
from blobgate.reading.request import fold
from blobgate.reading.starts import Starts
from blobgate.reading.totals import LABEL_WORDS, has_label

_OTHER_HEADER = RowFault("header", "Another header stands among the rows. Send one table a file, with one header.")
_RULE = re.compile(r"[-=_+| ]*([-=_]{3})[-=_+| ]*")
# Fewer dashes than this, in a row that is otherwise empty, stand for a value.
_SHORTEST_PARTIAL_RULE = 5
# The last line of a query's result, as SQL clients print it.
ROW_COUNT = (
    r"(?i)\((\d+) (?:row|record)(?:s|\(s\))?(?: affected)?\)"
    r"|(\d+) (?:row|record)(?:s|\(s\))? (?:selected|returned|in set)\.?(?: \([\d.]+ sec(?:onds)?\))?"
)
_ROW_COUNT = re.compile(ROW_COUNT)
# A second header starts with one of the first names of the real one, whatever its order.
_MOST_NAMES = 200


def is_rule(cells: Sequence[str]) -> bool:
    """Whether a row is a line of dashes, as SQL clients print under the header."""
    return bool(_RULE.fullmatch(" ".join(cells).strip()))


def underlines(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row is a ruled line, if only by a dash under each letter of short names."""
    return is_rule(cells) or [cell.strip() for cell in cells] == ["-" * len(name.strip()) for name in header]


class Furniture:
    """Tells such rows from data, for one header. Few rows get as far as `sets_aside`, which is slow."""

    def __init__(self, header: Sequence[str], titles: Sequence[Sequence[str]]) -> None:
        self._header = [fold(name) for name in header]
        self._names = set(self._header) - {""}
        names = [name.strip() for name in header[:_MOST_NAMES] if name.strip()]
        # In a table of one column, a title cannot be told from a value.
        self._titles = [_words_of(title) for title in titles if len(header) > 1]
        names += [title.split()[0] for title in self._titles if re.match(r"\S*[^\W_]", title)]
        self._starts = Starts([*names, *LABEL_WORDS])
        named = "|".join(_literal(name) for name in names) or "$"
        labels = "|".join(LABEL_WORDS)
        self._pattern = rf"(?i)^[^\pL\pN]*($|(?:{named})([^\pL\pN]|$)|{labels}|\d+ r(ow|ecord))"

    def suspects(self, first_cells: pa.ChunkedArray, texts_of: Callable[[Rows], pa.Array]) -> Rows:
        """The rows that may be no data, by their first cell and then by their whole text."""
        rows = np.flatnonzero(by_chunk(self._starts.find, first_cells, bool))
        if not len(rows):
            return rows
        return rows[self.among(texts_of(rows))]

    def among(self, texts: pa.Array) -> Rows:
        return np.flatnonzero(matching(texts, self._pattern))

    def sets_aside(self, cells: Sequence[str], line: int, text: str, account: Account) -> bool:
        """Whether the row is no data. If so, it is put in the account."""
        filled = [cell.strip() for cell in cells if cell.strip(" \x1a").strip()]
        if not filled:
            account.skipped[Skip.BLANK] += 1
        elif self._is_ruled_line(cells, filled):
            account.skipped[Skip.RULE] += 1
        elif count := _ROW_COUNT.fullmatch(" ".join(filled)) or _ROW_COUNT.fullmatch(text.strip()):
            account.skipped[Skip.ROW_COUNT] += 1
            account.stated_rows += int(count[1] or count[2])
        elif self._is_same_header(cells):
            account.skipped[Skip.HEADER] += 1
        elif (title := self._title_place(filled, text)) is not None:
            account.skipped[Skip.TITLE] += 1
            account.repeated_titles[title] += 1
        elif self._is_other_header(filled):
            account.reject(_OTHER_HEADER, line, text)
        else:
            account.has_total_label |= has_label(filled)
            return False
        return True

    def _is_ruled_line(self, cells: Sequence[str], filled: list[str]) -> bool:
        if len(self._header) == 1 or not is_rule(filled):
            return False
        is_partial = len(filled) < len(self._names) <= len(cells)
        return not is_partial or max(map(len, filled)) >= _SHORTEST_PARTIAL_RULE

    def _title_place(self, filled: list[str], text: str) -> int | None:
        """Fixed widths cut a title anywhere, so the row's whole text counts too."""
        if not self._titles:
            return None
        spellings = (_words_of(filled), _words_of([text]))
        return next((place for place, title in enumerate(self._titles) if title in spellings), None)

    def _is_same_header(self, cells: Sequence[str]) -> bool:
        return _without_blank_end(list(map(fold, cells))) == _without_blank_end(self._header)

    def _is_other_header(self, filled: list[str]) -> bool:
        shared = len(self._names.intersection(map(fold, filled)))
        return shared > 1 and 2 * shared >= len(filled)


def _words_of(cells: Sequence[str]) -> str:
    return " ".join(" ".join(cells).lstrip("\ufeff").split())


def _without_blank_end(names: list[str]) -> list[str]:
    last = max((place for place, name in enumerate(names) if name), default=0)
    return names[: last + 1]


def _literal(name: str) -> str:
    """A pattern for the name from its first letter or digit on, as RE2 writes it."""
    name = re.sub(r"^[\W_]+", "", name)[:100]
    return "".join(sign if sign.isalnum() else f"\\x{{{ord(sign):x}}}" for sign in name)
