"""A checked file as drift sees it: through its sample, and through its parts where rows must be named."""

from collections.abc import Callable, Iterator
from typing import Any

from blobgate.checks import Run
from blobgate.learning.drift.new_values import NewValues, find_new_values
from blobgate.learning.drift.sample import Sample
from blobgate.learning.statistics.summarizing import summarize
from blobgate.learning.statistics.summary import Summary
from blobgate.reading import Column, Context, Lens, Part, Projection
from blobgate.reading.table import Table
from blobgate.reading.votes import Ballot


class SampledFile:
    def __init__(self, run: Run) -> None:
        assert isinstance(run.observer, Sample)
        self._run = run
        self._sample = run.observer
        self._rows = self._sample.rows()
        # How the sample's cells were read, which is how any other cell of that column must be.
        self._ballots: dict[str, Ballot] = {}
        self._sizes: dict[str, int] = {}

    def summary(self) -> Summary:
        run = self._run
        called = {place: name for name, place in run.binding.places.items()}
        headings = (called.get(place, heading) for place, heading in enumerate(run.header))
        repeated = {*run.repeated_headings, *run.binding.repeated}
        names = [name for name in headings if name.strip() and name not in repeated]
        table = Table(run.layout, run.header, self._rows)
        summary = summarize(table, self._sample_column, names, digest=self._sample.is_whole)
        if not self._sample.is_whole:
            summary.rows = run.account.rows
            summary.content = f"{self._sample.content:x}"
            for name, stats in summary.columns.items():
                stats.scale(summary.rows / max(1, self._sizes[name]))
        return summary

    def _sample_column(self, name: str) -> Column:
        cells = self._sample.with_rare_values(name, self._rows.column(name))
        self._sizes[name] = len(cells)
        self._ballots[name] = Ballot()
        context = Context(self._run.layout, self._run.plan.request.options, self._ballots[name])
        return Column(name, cells, context, self._run.plan.stated.get(name))

    def new_values(self, name: str, lens: Lens, known: list[Any]) -> NewValues:
        layout = self._run.layout
        options = self._run.plan.request.options
        stated = self._run.plan.stated.get(name)
        answers = self._ballots[name].answers()

        def column_of(part: Part) -> Column:
            return Column(name, part.column(name), Context(layout, options, Ballot(answers)), stated)

        def each_part(work: Callable[[Part], Any]) -> Iterator[Any]:
            if self._sample.is_whole:
                return iter([work(self._rows)])
            return self._run.source.map(work, Projection(frozenset([name])))

        return find_new_values(each_part, column_of, lens, known)
