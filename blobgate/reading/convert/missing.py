"""Which cells hold no value."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.arrays import Mask, among, mask_of, starts_with_space
from blobgate.reading.cells import Cells, Tag

_MISSING_WORDS = frozenset({"", "NULL", "null", "N/A", "n/a", "#N/A", "#NV", "#N/D", "#N/B", "NaN", "nan"})
# Namibia, sodium and an answer on a form, except in a column of numbers or dates.
_MAYBE_MISSING = frozenset({"NA", "None"})
# What a spreadsheet shows for a formula that failed. It is no value, and no cell that was left empty either.
_ERRORS_BY_LANGUAGE = {
    "English": "#REF! #DIV/0! #VALUE! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR!",
    "German": "#BEZUG! #WERT! #ZAHL! #ÜBERLAUF! #KALK!",
    "French": "#VALEUR! #NOM? #NOMBRE! #NUL!",
    "Spanish": "#¡REF! #¡DIV/0! #¡VALOR! #¿NOMBRE? #¡NUM! #¡NULO!",
    "Portuguese": "#VALOR! #NOME? #NÚM! #NULO!",
    "Italian": "#RIF! #VALORE! #NULLO!",
    "Dutch": "#VERW! #DEEL/0! #WAARDE! #NAAM? #GETAL! #LEEG!",
    "Swedish": "#REFERENS! #DIVISION/0! #VÄRDEFEL! #NAMN? #OGILTIGT!",
    "Danish and Norwegian": "#REFERENCE! #VÆRDI! #VERDI! #NAVN?",
    "Polish": "#ADR! #DZIEL/0! #ARG! #NAZWA? #LICZBA!",
    "Russian": "#ССЫЛКА! #ДЕЛ/0! #ЗНАЧ! #ИМЯ? #ЧИСЛО!",
}
_ERRORS = frozenset(" ".join(_ERRORS_BY_LANGUAGE.values()).split())


class Missing(NamedTuple):
    """`errors` are among the `cells`, and None where there are none."""

    cells: Mask
    errors: Mask | None = None
    notes: frozenset[str] = frozenset()


class MissingWords(NamedTuple):
    """What decides the words that mean missing in one column. `listed` are the texts of its value sets."""

    typed: bool
    given: frozenset[str] | None
    listed: frozenset[str]

    def find(self, cells: Cells, converted: bool) -> Missing:
        """`converted` tells that the column holds numbers or dates."""
        missing = _nulls(cells.array)
        if self.given is not None and cells.tag in (Tag.TEXT, Tag.NUMBER):
            missing = missing | among(cells.text(), self.given | {""})
        if self.typed or cells.tag != Tag.TEXT:
            return Missing(missing)
        text = cells.text()
        if converted and starts_with_space(text):
            text = pc.utf8_trim_whitespace(text)
        words = _ERRORS if self.given is not None else _ERRORS | _MISSING_WORDS | _MAYBE_MISSING
        found = among(text, words - self.listed)
        if not found.any():
            return Missing(missing)
        errors = found & ~missing & among(text, _ERRORS)
        unsure = found & among(text, _MAYBE_MISSING)
        notes = set()
        if unsure.any():
            notes.add(f"NA or None, taken as {'missing' if converted else 'text'}")
        if not converted:
            found = found & ~unsure
        return Missing(missing | found, errors if errors.any() else None, frozenset(notes))


def _nulls(array: pa.ChunkedArray) -> Mask:
    if array.null_count or pa.types.is_floating(array.type):
        return mask_of(array.is_null(nan_is_null=True))
    return np.zeros(len(array), bool)
