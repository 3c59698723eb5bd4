"""Whether rows outside a table, above its header or on another sheet, look like more of its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, pairwise
from typing import TypeAlias

from blobgate.reading.request import ReadRequest, fold

Row: TypeAlias = Sequence[str]

# So many rows below the header show what a row of data looks like.
SAMPLE_ROWS = 20
_WORDS = "words"
_NUMBER = "number"
_FIGURE = re.compile(r"[-+(]?[^\w\s]?\d[\d.,']*([eE][-+]?\d+)?[%)]?")
# Only its label tells the title "Week,12" from the short row "Ann,12".
_CAPTION = re.compile(
    r"\b(report|export|extract|generat|creat|print|updat|version|period|account|record|total|balance|number|statement"
    r"|bericht|erstellt|konto|anzahl|rapport|période|compte|informe|cuenta)"
    r"|\b(date|time|day|week|month|quarter|year|as of|as at|from|to|run|page|rows?|lines?|count|batch|file|id|no|nr"
    r"|store|branch|site|customer|client|supplier|vendor|company|invoice|order"
    r"|datum|stand|woche|kw|monat|jahr|seite|semaine|mois|année|fecha|semana|mes|año)\b",
    re.IGNORECASE,
)
# The share of names or cells that two tables have in common where one goes on from the other.
_MOST = 0.75
# A label and its value.
_CAPTION_CELLS = 2


def filled(cells: Row) -> dict[int, str]:
    return {place: cell for place, cell in enumerate(cells) if cell.strip()}


def is_remark(cells: Row) -> bool:
    """A comment, a ruled line, a label with a colon, or a sentence that its commas have cut up."""
    return _is_marked(cells) or _is_sentence(cells)


def _is_marked(cells: Row) -> bool:
    texts = list(filled(cells).values())
    return not texts or bool(re.match(r"(#|//|--)(\s|$|#|-)", texts[0])) or texts[0].endswith(":")


def _is_sentence(cells: Row) -> bool:
    texts = list(filled(cells).values())
    return len(texts) > 1 and all(text.startswith(" ") for text in texts[1:])


def _is_caption(cells: Row) -> bool:
    """Such as "Exported,2027-01-02"."""
    texts = list(filled(cells).values())
    return len(texts) == _CAPTION_CELLS and bool(_CAPTION.search(texts[0]))


def _shape(cell: str) -> str:
    cell = cell.strip()
    if _FIGURE.fullmatch(cell):
        return _NUMBER
    if not re.search(r"\d", cell):
        return _WORDS
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))


def _has_figure(cells: Row) -> bool:
    return any(_shape(cell) != _WORDS for cell in cells)


class TableLook:
    """A table's names, and the shapes of the cells in its first rows."""

    def __init__(self, header: Row, body: Sequence[Row], request: ReadRequest) -> None:
        self._places = {fold(name): place for place, name in filled(header).items()}
        self._ruled = {place for name, place in self._places.items() if name in request.folded}
        self._headless = bool(request.options.columns)
        self._shapes: list[set[str]] = [set() for _ in header]
        for row in body[:SAMPLE_ROWS]:
            for known, cell in zip(self._shapes, row, strict=False):
                if cell.strip():
                    known.add(_shape(cell))

    def first_data_among(self, above: Sequence[Row]) -> int | None:
        """The place of the first row above the header that could be data, or head some."""
        has_captions = any(_is_caption(row) and _has_figure(row) for row in above)
        for place, (row, below) in enumerate(pairwise([*above, []])):
            if _is_marked(row):
                continue
            if self.could_be_data(row) or self._heads(row, below):
                return place
            is_caption = has_captions and len(filled(row)) == _CAPTION_CELLS
            if not is_caption and self._is_short_row(row):
                return place
        return None

    def could_be_data(self, cells: Row) -> bool:
        if _is_marked(cells):
            return False
        if _is_sentence(cells):
            return self._starts_like_data(cells)
        return self._starts_like_data(cells) or self._mostly_fits(cells) or self._is_rearranged(cells)

    def _fitting(self, cells: Row) -> list[int]:
        return [place for place, cell in filled(cells).items() if self._fits(cell, place)]

    def _fits(self, cell: str, place: int) -> bool:
        return place < len(self._shapes) and (not self._shapes[place] or _shape(cell) in self._shapes[place])

    def _starts_like_data(self, cells: Row) -> bool:
        """A title starts with a word, and not with a number, a code or a date like those in its column."""
        first = min(filled(cells))
        if not self._fits(cells[first], first) or not self._shapes[first]:
            return False
        return bool(re.fullmatch(r"\S*\d\S*", cells[first].strip()))

    def _mostly_fits(self, cells: Row) -> bool:
        size = len(filled(cells))
        fitting = self._fitting(cells)
        if 2 * size <= len(self._shapes):
            return False
        # One bad value must not turn a row into a title, so half the cells are enough where a number fits.
        if _has_figure([cells[place] for place in fitting]):
            return 2 * len(fitting) >= size
        return 2 * len(fitting) > size

    def _is_rearranged(self, cells: Row) -> bool:
        """Whether a row starts with a number, and has the cells of most columns in another order."""
        shapes = Counter(map(_shape, filled(cells).values()))
        if _shape(cells[0]) != _NUMBER or len(shapes) == 1 or 2 * shapes.total() <= len(self._shapes):
            return False
        return shapes <= Counter(shape for known in self._shapes for shape in known)

    def _is_short_row(self, cells: Row) -> bool:
        """Whether all of several cells fit, and one is a figure in a column of the rules."""
        places = list(filled(cells))
        if len(places) == 1 or not cells[0].strip() or self._fitting(cells) != places:
            return False
        if fold(cells[0]) in self._places:
            return False
        return _has_figure([cells[place] for place in self._ruled.intersection(places) if self._shapes[place]])

    def _shared(self, cells: Row) -> dict[int, int]:
        """For each cell that is one of the table's names, the place of that column."""
        return {at: self._places[fold(cell)] for at, cell in filled(cells).items() if fold(cell) in self._places}

    def _heads(self, cells: Row, below: Row) -> bool:
        """Whether a row heads an earlier section with some of the same columns."""
        shared = self._shared(cells)
        size = len(filled(cells))
        if len(set(shared.values())) > 1 and 2 * len(set(shared.values())) > size and not _is_sentence(cells):
            return True
        if size == 1 or _has_figure(cells) or _is_marked(below) or _is_caption(below):
            return False
        # A title or a group's heading may repeat a name too, but has no value of that column under it.
        values = filled(below)
        fitting = [at for at, place in shared.items() if at in values and self._fits(values[at], place)]
        return any(at > 0 or size > _CAPTION_CELLS or _shape(values[at]) != _WORDS for at in fitting)

    def goes_on_in(self, rows: Sequence[Row]) -> bool:
        """Whether another sheet, of which these are the first rows, holds more of the table."""
        rows = list(dropwhile(self._is_title, rows))
        if not rows:
            return False
        if self._is_renamed_header(rows[0], rows[1:]):
            return True
        return (self._headless or _has_figure(rows[0])) and self._is_layout_of(rows)

    def _is_title(self, cells: Row) -> bool:
        if 2 * len(filled(cells)) <= len(self._places) or _is_marked(cells):
            return True
        return _is_caption(cells) and _has_figure(cells)

    def _is_renamed_header(self, cells: Row, body: Sequence[Row]) -> bool:
        shared = set(self._shared(cells).values())
        # A sheet for looking things up shares the key.
        if not body or shared <= {min(self._places.values(), default=0)}:
            return False
        widest = max(len(self._places), len(filled(cells)))
        return len(shared) >= _MOST * widest or (2 * len(shared) >= widest and self._is_layout_of(body))

    def _is_layout_of(self, rows: Sequence[Row]) -> bool:
        """Whether the rows fill the table's columns, and with cells of its shapes."""
        rows = rows[:SAMPLE_ROWS]
        used = {place for row in rows for place in filled(row)}
        own = {place for place, known in enumerate(self._shapes) if known}
        if len(used & own) < _MOST * len(used | own):
            return False
        fitting = sum(len(self._fitting(row)) for row in rows)
        return fitting >= _MOST * sum(len(filled(row)) for row in rows)
