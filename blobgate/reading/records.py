"""Records that name their own fields, as JSON and XML have them, turned into columns."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from blobgate.reading.cells import Cells
from blobgate.reading.columnar import opened
from blobgate.reading.table import Table, Unreadable, Wants, fold, over_limit

Record = dict[str, Any]
# By name, in the order first seen. A column whose cells are not needed has None.
Columns = dict[str, Cells | None]


def too_deep(wants: Wants) -> Unreadable:
    return over_limit("The file is nested too deeply", "max_depth", wants.limits)


def columns_of(records: Sequence[Record], wants: Wants) -> Columns:
    columns: Columns = {}
    for name, holders, key in _fields(records, "", wants):
        if name in columns:
            message = "Two fields have the same dotted name. Give each a name of its own."
            raise Unreadable("header", message, detail=name)
        columns[name] = None
        wants.limit_columns(len(columns))
        if wants.needs(name):
            columns[name] = Cells.of_values([record.get(key) for record in holders])
    return columns


def _fields(records: Sequence[Record], prefix: str, wants: Wants) -> Iterator[tuple[str, Sequence[Record], str]]:
    """Each column's name, the objects that hold its values, and its key in them."""
    keys = dict.fromkeys(chain.from_iterable(records))
    wants.limit_columns(len(keys))
    nested = {key for record in records for key, value in record.items() if type(value) is dict}
    for key in keys:
        name, values = prefix + key, [record.get(key) for record in records] if key in nested else []
        only_objects = key in nested and set(map(type, values)) <= {dict, type(None)}
        if not only_objects or fold(name) in wants.folded:
            yield name, records, key
        if key in nested and opened(name, wants):
            yield from _fields([value if isinstance(value, dict) else {} for value in values], f"{name}.", wants)


def fill(table: Table, parts: Sequence[Columns], wants: Wants) -> Table:
    """Join the parts, one for each of the table's spans."""
    names = dict.fromkeys(chain.from_iterable(parts))
    wants.limit_columns(len(names))
    parents = {name.rpartition(".")[0] for name in names} if len(parts) > 1 else set()
    for name in names:
        cells = Cells.join([part.get(name) or len(span) for part, span in zip(parts, table.spans, strict=True)])
        # An object that is null throughout one part looks like a plain column there.
        if name in parents and fold(name) not in wants.folded and cells.array.null_count == table.rows:
            continue
        if wants.needs(name):
            table.cells[len(table.header)] = cells
        table.header.append(name)
    if not table.rows:
        # With no record there is no header either, and so none that could be wrong.
        table.header = list(wants.names)
        table.cells = {place: Cells.join([]) for place in range(len(table.header))}
    return table


def choose(candidates: dict[str, list[Any]], wants: Wants) -> str:
    """Of the places in a document that could hold its records, the one that has most of the rules' columns."""

    def fit(key: str) -> int:
        sample = [record for record in candidates[key][:100] if isinstance(record, dict)]
        return wants.matches([name for name, *_ in _fields(sample, "", wants)])

    fits = {key: fit(key) for key in candidates}
    best = [key for key, found in fits.items() if found == max(fits.values())]
    # The key "" is the top level, which gives way to a list inside it.
    if len(lists := [key for key in best if key]) > 1:
        message = "The file has several lists of records that fit. Send one list a file."
        raise Unreadable("ambiguous", message, detail=", ".join(lists))
    return lists[0] if lists else ""
