"""Which of a file's columns the rules mean."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from blobgate.reading.account import Account
from blobgate.reading.request import ReadRequest, fold, parents_of
from blobgate.reading.source import Layout


class Binding(NamedTuple):
    """`places` gives the place in the header of each name of the rules that is there once. Some are `repeated`."""

    places: dict[str, int]
    repeated: set[str]


def unnamed(place: int) -> str:
    """What pandas calls a column without a heading, and so what suites call it."""
    return f"Unnamed: {place}"


def with_unnamed(header: Sequence[str], request: ReadRequest) -> list[str]:
    """The header with a name for each blank heading that the rules know by its place."""
    names = list(header)
    for place, heading in enumerate(header):
        if not heading.strip() and fold(unnamed(place)) in request.folded:
            names[place] = unnamed(place)
    return names


def bind(header: Sequence[str], request: ReadRequest) -> Binding:
    spellings = defaultdict(list)
    for place, heading in enumerate(header):
        spellings[fold(heading)].append(place)
    named = set(request.names)
    binding = Binding({}, set())
    for name in request.names:
        near = spellings.get(fold(name), [])
        exact = [place for place in near if header[place] == name]
        found = exact or [place for place in near if header[place] not in named]
        if len(found) == 1:
            binding.places[name] = found[0]
        elif found:
            binding.repeated.add(name)
    return binding


def column_places(header: Sequence[str], request: ReadRequest) -> dict[str, int]:
    """The place of each column that can be told from the others, by the name that it has in a part."""
    binding = bind(header, request)
    names = {place: name for name, place in binding.places.items()}
    seen = Counter(header)
    places = {}
    for place, heading in enumerate(header):
        if place in names:
            places[names[place]] = place
        elif not heading.strip():
            places[unnamed(place)] = place
        elif seen[heading] == 1:
            places[heading] = place
    return places | binding.places


def final_header(layout: Layout, account: Account, request: ReadRequest) -> list[str]:
    """The file's columns, once all its rows are read."""
    if layout.header is None:
        return _of_records(account, request)
    # A separator at the end of each row makes a last field that has neither a name nor a value.
    header = list(layout.header)
    while len(header) > 1 and not header[-1].strip() and not account.fields.get(unnamed(len(header) - 1)):
        header.pop()
    return header


def _of_records(account: Account, request: ReadRequest) -> list[str]:
    if not account.rows:
        # With no record there is no header either, and so none that could be wrong.
        return list(request.names)
    present = set(map(fold, account.fields))
    hollow = {fold(name) for name, lines in account.fields.items() if not lines}
    # An object that is null in every record has all the fields that the rules look for in it.
    implied = [
        name for name in request.names if fold(name) not in present and not hollow.isdisjoint(parents_of(fold(name)))
    ]
    names = [*account.fields, *implied]
    objects = {parent for name in names for parent in parents_of(fold(name))}
    only_objects = (hollow & objects) - request.folded.keys()
    return _grouped(name for name in names if fold(name) not in only_objects)


def _grouped(names: Iterable[str]) -> list[str]:
    """In the order first seen, but with each object's fields together."""
    rank: dict[str, int] = {}
    keys = {name: [rank.setdefault(step, len(rank)) for step in [*parents_of(name), name]] for name in names}
    return sorted(keys, key=keys.__getitem__)
