"""The places that a route gives as its `records`."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from blobgate.reading.request import ReadRequest, Unreadable, fold

Path: TypeAlias = tuple[str, ...]


class StatedPlace(NamedTuple):
    """A whole path if it is `anchored`, and otherwise the end of one. An `xml` path may leave out the root."""

    steps: Path
    anchored: bool
    xml: bool = False

    def matches(self, path: Path) -> bool:
        if self.anchored:
            return path == self.steps or (self.xml and path[1:] == self.steps)
        return path[-len(self.steps) :] == self.steps

    def resembles(self, path: Path) -> bool:
        """Whether it matches but for letter case and spacing."""
        folded = self._replace(steps=tuple(map(fold, self.steps)))
        return folded.matches(tuple(map(fold, path)))


def json_places(request: ReadRequest) -> list[StatedPlace]:
    return _places(request, str, xml=False)


def xml_places(request: ReadRequest) -> list[StatedPlace]:
    """Elements go by their local names, so a prefix such as `a:` counts for nothing."""
    return _places(request, lambda step: step.rpartition(":")[2], xml=True)


def _places(request: ReadRequest, name_of: Callable[[str], str], xml: bool) -> list[StatedPlace]:
    places = []
    for text in request.options.records or ():
        steps = tuple(name_of(step) for step in text.split("/") if step)
        places.append(StatedPlace(steps, text.startswith("/") or not steps, xml))
    return places


def last_names(places: list[StatedPlace]) -> set[str]:
    return {name for place in places for name in place.steps[-1:]}


def not_found(detail: str | None = None) -> Unreadable:
    return Unreadable("format", "The file has nothing at a place that the route gives as its `records`.", detail=detail)
