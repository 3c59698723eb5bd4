"""Type checks. GX would look at the dtype, which says what pandas chose and not what the cells hold."""

import numpy as np

from blobgate.engine.checks import Compiled
from blobgate.engine.data import Data, Flaw
from blobgate.engine.lenses import holdings, stated_by_type
from blobgate.reading import View
from blobgate.reading.arrays import Mask
from blobgate.reading.cells import Tag


def typed(compiled: Compiled, data: Data, flaws: list[Flaw]) -> View:
    """The cells, with those that hold none of the check's types marked as `bad`."""
    (name,), held = compiled.check.columns, holdings(compiled.check)
    column, lens = data.column(name), stated_by_type(held)
    present = column.presence(lens)
    fits: Mask = ~present.usable
    for kind in held:
        if kind in ("text", "binary", "nested"):
            fits = fits | column.tagged(Tag[kind.upper()]) | (kind == "text" and not data.table.typed)
            continue
        view = column.view("number" if kind in ("integer", "number") else "date" if kind == "date" else "boolean")
        data.note(name, view, present)
        if kind == "integer" and "number" not in held and view.values.dtype != np.int64:
            if view.doubtful is not None and lens:
                data.views([name], ["number"], flaws)
            with np.errstate(invalid="ignore"):
                fits = fits | (view.usable & (view.values % 1 == 0))
        else:
            fits = fits | view.usable
    shown = column.mixed(lens or column.natural()) if fits.all() else column.view("text")
    return View(shown.values, present.usable, present.codes, bad=~fits)


def type_name(view: View) -> str:
    """As plain GX would observe it."""
    return view.values.dtype.type.__name__ if isinstance(view.values, np.ndarray) else "str"
