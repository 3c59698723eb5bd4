"""Questions that only a whole column can answer, such as its decimal mark or the order of its dates' fields.

Each part votes, and goes by its own votes. If the whole file's votes give another answer than some part went by, the
file is scanned again with the answers fixed. So no answer depends on where the file was cut.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Votes: TypeAlias = Counter[Any]


class Question(NamedTuple):
    """`decide` is a function of the module's level, so that a question can travel between processes."""

    decide: Callable[[Votes], Any]
    about: Hashable = None


@dataclass
class Ballot:
    """One part's votes, and the answers that it went by."""

    fixed: Mapping[Question, Any] = field(default_factory=dict)
    votes: defaultdict[Question, Votes] = field(default_factory=lambda: defaultdict(Counter))
    used: set[tuple[Question, Any]] = field(default_factory=set)

    def cast(self, question: Question, votes: Votes) -> None:
        self.votes[question].update(votes)

    def answer(self, question: Question) -> Any:
        """Ask only where the answer matters to the part: each answer used can cost a further scan."""
        answer = self.fixed[question] if question in self.fixed else question.decide(self.votes[question])
        self.used.add((question, answer))
        return answer

    def settle(self, question: Question, votes: Votes) -> Any:
        self.cast(question, votes)
        return self.answer(question)

    def merge(self, other: "Ballot") -> None:
        for question, votes in other.votes.items():
            self.cast(question, votes)
        self.used |= other.used

    def answers(self) -> dict[Question, Any]:
        return {question: question.decide(votes) for question, votes in self.votes.items()}

    def is_overturned(self) -> bool:
        """Whether some part went by another answer than all the votes give."""
        return any(answer != question.decide(self.votes[question]) for question, answer in self.used)
