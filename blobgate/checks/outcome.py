"""How one check went on one file, and GX's suite results."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blobgate.checks.compile import Compiled
from blobgate.checks.plan import Plan
from blobgate.checks.seeing import Flaw
from blobgate.checks.states.rows import FailingRows

_LONGEST_ERROR = 300


class Raised(NamedTuple):
    """An exception from a check, in a form that can leave its process. The text may quote a cell."""

    kind: str
    text: str

    @classmethod
    def of(cls, error: Exception) -> "Raised":
        return cls(type(error).__name__, str(error)[:_LONGEST_ERROR])


@dataclass
class Outcome:
    """`result` is GX's. `failing` has the rows that break the check, as far as they can be named.

    A check that did not run says why. That may be because it `raised`, or because it is `over_limit`.
    """

    compiled: Compiled
    success: bool = False
    result: dict[str, Any] = field(default_factory=dict)
    failing: FailingRows = field(default_factory=FailingRows)
    flaws: set[Flaw] = field(default_factory=set)
    not_run: str | None = None
    raised: Raised | None = None
    over_limit: bool = False


def suite_results(plan: Plan, outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """As GX writes them. A check that did not run has failed, with the reason where GX puts an exception."""
    remaining = iter(outcomes)
    suites: list[dict[str, Any]] = []
    for name, checks in plan.suites:
        results = [_result(next(remaining)) for _ in checks]
        passed = sum(result["success"] for result in results)
        statistics = {
            "evaluated_expectations": len(results),
            "successful_expectations": passed,
            "unsuccessful_expectations": len(results) - passed,
            "success_percent": passed / len(results) * 100,
        }
        suite = {"suite_name": name, "success": passed == len(results), "statistics": statistics, "results": results}
        suites.append(suite | {"suite_parameters": {}, "meta": {}})
    return suites


def _result(outcome: Outcome) -> dict[str, Any]:
    reason = outcome.not_run and f"Not run: {outcome.not_run}."
    return {
        "success": outcome.success,
        "expectation_config": outcome.compiled.config,
        "result": outcome.result,
        "meta": {},
        "exception_info": {"raised_exception": bool(reason), "exception_traceback": None, "exception_message": reason},
    }
