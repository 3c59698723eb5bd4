"""The words by which a row calls itself a total."""

import re
from collections.abc import Iterable

import pyarrow as pa

from blobgate.reading.arrays import Mask, matching

# Each label that starts a row starts like one of these.
LABEL_WORDS = ["total", "totaal", "totaux", "sum", "somme", "soma", "gesamt", "insgesamt", "razem", "sub", "grand"]
LABEL_WORDS += ["zwischensumme", "eindtotaal", "итого", "всего", "合计", "合計", "总计", "小计", "小計"]
_WORD = "total[esti]?|totaal|totaux|sum(?:me|m?a)?|somme|soma|gesamt|insgesamt|razem|итого|всего|合计|合計"
# No firm or category is called so.
_SURE_WORD = "(?:grand|sub)[- ]?totals?|zwischensumme|gesamt(?:summe|betrag|ergebnis)|eindtotaal|totals|总计|小计|小計"
_EDGE = r"[\s:.()*=-]"
# Python and Arrow read this alike.
_LABEL = rf"(?i)^(?:.{{0,40}}{_EDGE})?(?:{_SURE_WORD}|{_WORD})(?:{_EDGE}.{{0,40}})?$"
_AVERAGE = r"(?i)^\s*(?:average|avg\.?|mean|durchschnitt|mittelwert|moyenne|gemiddelde|promedio):?\s*$"
_ANY_WORD = re.compile("|".join(LABEL_WORDS))
_BARE = re.compile(rf"{_EDGE}*(?:{_WORD}){_EDGE}*", re.IGNORECASE)
_WITH_COUNT = re.compile(rf"(?:{_SURE_WORD}|{_WORD}) *\((\d{{1,15}}) \D+\):?", re.IGNORECASE)
_SURE = re.compile(rf"{_EDGE}*(?:{_SURE_WORD}){_EDGE}*|(?:{_WORD}) ?:|[*=].*[*=]", re.IGNORECASE)
_SURE_IN_FRONT = re.compile(rf"(?:.*\s)?(?:{_SURE_WORD})(?:{_EDGE}.*)?|.*:|[*=].*", re.IGNORECASE)
_FIGURE = re.compile(r"[-+(]?\s*[^\w\s]?\s*-?[\d.,'\u2019\s]*\d[.,]?([eE][-+]?\d+)?\s*[^\w\s]?\)?")
# What a database writes in the columns that a rollup has added over.
NO_VALUE = ("", "NULL", "null")


def has_label(cells: Iterable[str]) -> bool:
    texts = list(cells)
    # This is far quicker, and rules out most rows.
    if not _ANY_WORD.search("\n".join(texts).lower()):
        return False
    return bool(label_among(texts))


def label_among(cells: Iterable[str]) -> str:
    texts = (cell.strip() for cell in cells)
    return next((text for text in texts if re.match(_LABEL, text)), "")


def labelled(texts: pa.ChunkedArray) -> Mask:
    """The cells that name a total or an average."""
    return matching(texts, f"{_LABEL}|{_AVERAGE}")


def surely_labelled(texts: pa.ChunkedArray) -> Mask:
    """At least those of the labels that `is_sure` takes."""
    return matching(texts, rf"(?i){_SURE_WORD}|:$|^[*=]|\(\d")


def is_sure(label: str, in_front: bool) -> bool:
    """Whether only a total has such a label. Further on in a row, a remark may just speak of a total."""
    pattern = _SURE_IN_FRONT if in_front else _SURE
    return bool(pattern.fullmatch(label) or _WITH_COUNT.fullmatch(label))


def is_bare(label: str) -> bool:
    return bool(_BARE.fullmatch(label))


def is_average(text: str) -> bool:
    return bool(re.match(_AVERAGE, text))


def stated_count(label: str) -> int | None:
    """The 3 of "Total (3 shops)"."""
    found = _WITH_COUNT.fullmatch(label)
    return int(found[1]) if found else None


def words_of(cells: Iterable[str]) -> list[str]:
    """The cells that are neither empty nor a figure."""
    texts = (cell.strip() for cell in cells)
    return [text for text in texts if text not in NO_VALUE and not _FIGURE.fullmatch(text)]
