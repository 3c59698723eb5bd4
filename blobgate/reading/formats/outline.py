"""Where a JSON or XML document keeps its records. They are taken from one place only if no other could hold some."""

from dataclasses import dataclass, field
from typing import TypeAlias

from blobgate.reading.request import ReadRequest, Unreadable, fold

Path: TypeAlias = tuple[str, ...]

_SEVERAL = (
    "The file has records that fit in more than one place. Keep them in one list, or have `records` set on the route."
)


@dataclass
class Place:
    """The objects at one path. They are `listed` where they stand in a list, or there is room for more of them.

    `own` are the folded names of their fields, and `dotted` also those of the objects inside them.
    """

    path: Path
    listed: bool = False
    own: set[str] = field(default_factory=set)
    dotted: set[str] = field(default_factory=set)

    def is_inside(self, other: "Place") -> bool:
        return len(self.path) > len(other.path) and self.path[: len(other.path)] == other.path


class Outline:
    """The places of a document that has been seen so far."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self.places: dict[Path, Place] = {}

    def place(self, path: Path) -> Place:
        if path not in self.places:
            if path:
                self.place(path[:-1])
            self.places[path] = Place(path)
        return self.places[path]

    def add_field(self, path: Path, name: str) -> None:
        place = self.place(path)
        name = fold(name)
        if name not in place.own and len(place.own) <= self._request.limits.max_columns:
            place.own.add(name)
            for depth in range(len(path) + 1):
                self.places[path[:depth]].dotted.add(".".join([*map(fold, path[depth:]), name]))

    def fit(self, place: Place) -> int:
        """How many of the rules' columns the place has."""
        return len(self._request.folded.keys() & place.dotted)

    def around(self, place: Place) -> list[Place]:
        return [self.places[place.path[:depth]] for depth in range(len(place.path))]

    def choose(self, candidates: list[Place]) -> Place:
        """The outermost place with most of the rules' columns. `candidates` are in the order of the document."""
        best = max(map(self.fit, candidates))
        if not best:
            return self._without_columns(candidates)
        fitting = [place for place in candidates if self.fit(place) == best]
        paths = {place.path for place in fitting}
        outermost = [place for place in fitting if paths.isdisjoint(outer.path for outer in self.around(place))]
        return next((place for place in outermost if place.listed), outermost[0])

    def _without_columns(self, candidates: list[Place]) -> Place:
        lists = [place for place in candidates if place.listed and not any(p.listed for p in self.around(place))]
        filled = [place for place in lists if place.dotted]
        if len(filled) > 1 and not self._request.names:
            raise _ambiguous(filled)
        with_fields = [place for place in candidates if place.own]
        return (filled or lists or with_fields or candidates)[0]

    def refuse_rivals(self, chosen: Place) -> None:
        """Raises Unreadable where some other place may hold records too, which no check would see."""
        rivals = [place for place in self.places.values() if self._is_rival(place, chosen)]
        if rivals:
            raise _ambiguous([chosen, *rivals])

    def _is_rival(self, place: Place, chosen: Place) -> bool:
        fit = self.fit(place)
        if not fit or place.path == chosen.path:
            return False
        if chosen.is_inside(place):
            # What was chosen may be the lines of a record that lacks a column or two.
            return 2 * len(self._request.folded.keys() & place.own) > self.fit(chosen)
        has_most = 2 * fit > self.fit(chosen)
        if place.is_inside(chosen):
            # A record may have lines of its own. A lone object with a list in it may just as well be its wrapper.
            return place.listed and has_most and not chosen.listed
        if place.path[-1:] == chosen.path[-1:]:
            return True
        shared = len(place.own & chosen.own)
        if place.listed:
            return has_most or shared == len(place.own)
        return has_most and 2 * shared > len(place.own)


def is_stated(path: Path, request: ReadRequest) -> bool:
    """Whether the route's `records` names this place, by its path or by the end of it."""
    for stated in request.options.records or ():
        steps = tuple(filter(None, stated.split("/")))
        if path == steps or (steps and path[-len(steps) :] == steps):
            return True
    return False


def not_found() -> Unreadable:
    return Unreadable("format", "The file has nothing at the place that the route gives as its `records`.")


def _ambiguous(places: list[Place]) -> Unreadable:
    return Unreadable("ambiguous", _SEVERAL, detail=", ".join("/".join(place.path) or "/" for place in places))
