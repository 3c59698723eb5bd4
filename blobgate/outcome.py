"""Results put together from their parts. This is light to import: it loads neither GX nor pandas."""

from typing import Any, get_args

from blobgate.result import PRIVACY_VERSION, Arrival, Code, Problem, Result, status_of
from blobgate.rules import Rules

_ORDER = {code: place for place, code in enumerate(get_args(Code))}


def conclude(arrival: Arrival, rules: Rules, problems: list[Problem], **findings: Any) -> Result:
    """The Result that the problems amount to. `findings` are its further fields."""
    status = status_of(problems)
    route = rules.route
    return Result(
        **dict(arrival),
        privacy_version=PRIVACY_VERSION,
        run_name=rules.checkpoint.run_name(arrival.file.rpartition("/")[2], arrival.validated_at),
        feed=route.feed if route else None,
        checkpoint=route.checkpoint if route else None,
        rules_version=rules.version,
        show_values=bool(route and route.show_values),
        status=status,
        success=status.success,
        problems=sorted(problems, key=lambda problem: (problem.severity != "critical", _ORDER[problem.code])),
        **findings,
    )


def refusal(arrival: Arrival, rules: Rules) -> Result | None:
    """The outcome of a file that need not be read to have one, or None."""
    if rules.fault:
        return conclude(arrival, rules, [rules.fault])
    if arrival.size is not None and arrival.size > rules.limits.max_bytes:
        message = (
            f"The file has {arrival.size:,} bytes, and the limit is {rules.limits.max_bytes:,}. Raise "
            "`limits.max_bytes` in routes.yml, or check it with `blobgate validate --engine spark`."
        )
        return conclude(arrival, rules, [Problem(code="limit", message=message)])
    return None
