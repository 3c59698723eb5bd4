"""Where a JSON or XML document keeps its records. They are taken from one place only if no other could hold some."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from blobgate.reading.formats.stated import Path, StatedPlace, not_found
from blobgate.reading.request import ReadRequest, Unreadable, fold

_SEVERAL = (
    "The file has records that fit in more than one place. Keep them in one list, or have `records` set on the route."
)
_MISSED = (
    "The file has records in a place that is named like the route's `records`, and would not be read. "
    "Keep them in one list, or have `records` give each whole path, starting with `/`."
)


@dataclass
class Place:
    """The objects at one path. They are `listed` where they stand in a list, or there is room for more of them.

    `own` are the folded names of their fields, and `dotted` also those of the objects inside them.
    `inner_records` lie in a record, and are named like records themselves.
    """

    path: Path
    listed: bool = False
    inner_records: bool = False
    own: set[str] = field(default_factory=set)
    dotted: set[str] = field(default_factory=set)

    def is_inside(self, other: "Place") -> bool:
        return is_inside(self.path, other.path)


def is_inside(path: Path, outer: Path) -> bool:
    return len(path) > len(outer) and path[: len(outer)] == outer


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
            own_fit = len(self._request.folded.keys() & place.own)
            return 2 * own_fit > self.fit(chosen) or (place.listed and 2 * own_fit == self.fit(chosen))
        has_most = 2 * fit > self.fit(chosen)
        if place.is_inside(chosen):
            # A record may have lines of its own. A lone object with a list in it may just as well be its wrapper.
            return has_most and (place.inner_records or (place.listed and not chosen.listed))
        if _stem(place.path) == _stem(chosen.path):
            return True
        shared = len(place.own & chosen.own)
        if place.listed:
            return has_most or shared == len(place.own)
        if not chosen.listed and fit >= self.fit(chosen):
            return True
        return has_most and (2 * shared > len(place.own) or shared == len(chosen.own) > 1)

    def refuse_missed(self, stated: list[StatedPlace], found: Collection[Path]) -> None:
        """Raises Unreadable where records that the route means may lie outside the paths that were `found`.

        A stated place may be absent, as on a day with no changes, unless its records may be under another name.
        """
        unread = [place for place in self.places.values() if place.path not in found]
        unread = [place for place in unread if not any(is_inside(path, place.path) for path in found)]
        beside = [place for place in unread if not any(is_inside(place.path, path) for path in found)]
        inner = [place for place in unread if place.inner_records]
        missed = [place for place in beside + inner if any(self._is_meant(place, one) for one in stated)]
        if missed:
            raise Unreadable("ambiguous", _MISSED, detail=_paths(missed))
        if all(any(map(one.matches, found)) for one in stated):
            return
        if renamed := [place for place in beside if self._may_hold_records(place)]:
            raise not_found(f"Records may be in: {_paths(renamed)}.")

    def _is_meant(self, place: Place, stated: StatedPlace) -> bool:
        if stated.matches(place.path):
            # It lies in a record or in another list, where a mere reference to a record may have the same name.
            return (place.listed or place.inner_records) and 2 * self.fit(place) > len(self._request.folded)
        return stated.resembles(place.path) and self.fit(place) > 0

    def _may_hold_records(self, place: Place) -> bool:
        if place.listed:
            return bool(place.dotted) and 2 * self.fit(place) >= len(self._request.folded)
        return 2 * self.fit(place) > len(self._request.folded)


def _stem(path: Path) -> str | None:
    """A place's name without what tells `item` from `Item`, or `page1` from `page2`."""
    if not path:
        return None
    return re.sub(r"\d+", "", fold(path[-1]))


def _paths(places: Iterable[Place]) -> str:
    return ", ".join("/".join(place.path) or "/" for place in places)


def _ambiguous(places: list[Place]) -> Unreadable:
    return Unreadable("ambiguous", _SEVERAL, detail=_paths(places))
