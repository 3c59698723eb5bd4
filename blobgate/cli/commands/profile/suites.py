"""The suite that `profile` and `add` write: what was learned, with the operator's own checks merged in."""

from pathlib import Path
from typing import NamedTuple

from blobgate.cli.terminal import warn
from blobgate.errors import BlobgateError, RulesError
from blobgate.gate import arrive, judge
from blobgate.learning import learn, merge, parse_defined
from blobgate.learning.profiler.feed import FeedPlan
from blobgate.learning.profiler.origin import Relearned, relearn
from blobgate.learning.profiler.suite_file import earlier_suite
from blobgate.privacy.checks import is_private
from blobgate.rules import Check, Checkpoint, Config, Plugins, ReadOptions, Rules, Suite, sentence
from blobgate.wording import counted


class Learned(NamedTuple):
    """A suite, and the lines that tell the operator what it leaves open and what it keeps."""

    suite: Suite
    remarks: list[str]


def learn_suite(
    files: list[Path],
    name: str,
    exclude: list[str],
    define: str | None,
    options: ReadOptions,
    config: Path,
    replaces: Path | None,
) -> Learned:
    """Learn a suite, and merge in the operator's checks: those of the file that it `replaces`, then those defined."""
    defined = _defined(define, config) if define else []
    earlier = earlier_suite(replaces) if replaces else None
    learned = learn(files, name, exclude, options)
    remarks = [learned.notes or ""]
    if earlier is None:
        suite = merge(learned, defined)
    else:
        relearned = relearn(earlier, learned)
        suite = merge(relearned.suite, defined)
        remarks += _on_earlier_checks(relearned, suite)
    return Learned(suite, remarks + _on_privacy(suite))


def _defined(define: str, config: Path) -> list[Check]:
    """The checks of --define. A missing parameter is no fault in them, as a route may come to give it."""
    # Imported late, as it loads GX, which learning alone does not need.
    from blobgate.checks import rule_faults

    defined = parse_defined(define)
    rules = Rules.of(Suite("--define", tuple(defined)), plugins=_plugins(config))
    faults = [fault.message for fault in rule_faults(rules) if not fault.awaits_parameter]
    if faults:
        raise RulesError(" ".join(faults))
    return defined


def _on_earlier_checks(relearned: Relearned, suite: Suite) -> list[str]:
    fates = {
        "Kept, as you wrote, edited or adopted it": [check for check in relearned.kept if check in suite.checks],
        "Replaced by --define": [check for check in relearned.kept if check not in suite.checks],
        "Replaced, with any edit that you made to it": relearned.maybe_edited,
    }
    remarks = [f"{fate}: {sentence(check)}" for fate, checks in fates.items() for check in checks]
    remarks += [f"Checked from now on, unless you give --exclude: {name}" for name in relearned.new_columns]
    return remarks


def _on_privacy(suite: Suite) -> list[str]:
    private = sum(is_private(check.to_dict()) for check in suite.checks)
    if not private:
        return []
    return [
        f"Senders are not shown the sets, bounds and patterns of {counted(private, 'check')}. "
        'To publish those of one, set "private" to false in its "meta".'
    ]


def try_on_samples(suite: Suite, files: list[Path], plan: FeedPlan, config: Path) -> None:
    """Raise unless every sample passes under its route, and print any warnings."""
    plugins = _plugins(config)
    for path, name in zip(files, plan.names, strict=True):
        rules = Rules(plan.route, Checkpoint((suite,)), plan.route.groups(name) or {}, plan.limits, plugins)
        with path.open("rb") as stream:
            result = judge(stream, arrive(name, path.stat().st_size), rules)
        if not result.success:
            raise BlobgateError(f"Nothing was written, as {path} would not pass: {result.problems[0].message}")
        for problem in result.problems:
            warn(f"Warning: {path}: {problem.message}")


def _plugins(config: Path) -> Plugins:
    if (config / "plugins").is_dir():
        return Config(config).plugins()
    return Plugins()


def counted_checks(suite: Suite) -> str:
    critical = sum(check.severity == "critical" for check in suite.checks)
    return f"{len(suite.checks)} checks ({critical} critical)"
