"""blobgate profile, and blobgate add"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from blobgate.cli.options import ConfigFolder
from blobgate.cli.terminal import say, warn
from blobgate.errors import BlobgateError, RulesError

if TYPE_CHECKING:
    from blobgate.rules import Check, Plugins, ReadOptions, Suite

Samples = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Good files of one feed, oldest first.")]
Name = Annotated[str | None, typer.Option(help="The suite's name. By default, what the files' names share.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out.")]
Define = Annotated[
    str | None, typer.Option(metavar="JSON", help="Checks to merge in: a list of {type, kwargs}, or its file.")
]
Read = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A `read` option, as in routes.yml.")]


class _Learned(NamedTuple):
    """A suite, and the lines that tell the operator what it leaves open and what it keeps."""

    suite: "Suite"
    remarks: list[str]


def profile(
    files: Samples,
    name: Name = None,
    exclude: Exclude = None,
    define: Define = None,
    read: Read = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the suite here, and not to the screen.")
    ] = None,
) -> None:
    """Learn a Great Expectations suite from good files.

    \b
    Examples:
      blobgate profile samples/trips_2026-01.csv
      blobgate profile orders_*.csv --exclude comment --out config/expectations/orders.json
    """
    from blobgate.cli.commands.validate.checking import read_options
    from blobgate.learning.profiler.naming import feed_name
    from blobgate.learning.profiler.suite_file import suite_bytes, write_suite

    if out and out.resolve() in {path.resolve() for path in files}:
        raise BlobgateError(f"--out {out} is one of the samples.")
    # GX finds a suite by its file's name.
    stored = out.stem if out and out.parent.name == "expectations" else None
    name = name or stored or feed_name([path.name for path in files]) or "suite"
    project = out and next((up.parent for up in out.absolute().parents if up.name == "expectations"), None)
    if out and out.exists() and not out.is_file():
        raise BlobgateError(f"--out must name a file, and {out} is none. Without --out, the suite is printed.")
    options = read_options(read or [])
    suite, remarks = _learned(files, name, exclude or [], define, options, project or Path("config"), out)
    if not out:
        print(suite_bytes(suite).decode(), end="")
        return
    write_suite(out, suite)
    say(f"Wrote {_counted(suite)} to {out}.", *remarks)


def add(
    files: Samples,
    name: Name = None,
    match: Annotated[
        str | None, typer.Option(metavar="GLOB", help="The feed's files. By default, those named like the samples.")
    ] = None,
    exclude: Exclude = None,
    define: Define = None,
    read: Read = None,
    drift: Annotated[bool, typer.Option("--drift", help="Also compare each file with the ones before it.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Learn anew for a feed that is already there.")] = False,
    config: ConfigFolder = Path("config"),
) -> None:
    """Add a feed: learn its suite from good files, and give it a checkpoint and a route.

    \b
    Examples:
      blobgate add orders_2027-01-*.csv
      blobgate add stock/week_01.xlsx --name stock --match "stock/*.xlsx" --read sheet=Stock --drift
    """
    from blobgate.cli.commands.validate.checking import read_options
    from blobgate.gate import arrive, judge
    from blobgate.learning.profiler.feed import plan_feed
    from blobgate.learning.profiler.naming import feed_glob, feed_name
    from blobgate.rules import Checkpoint, Rules

    names = [path.name for path in files]
    if not (name := name or feed_name(names)):
        raise BlobgateError("The samples' names share no word. Name the feed with --name.")
    entry: dict[str, Any] = {"match": match or feed_glob(names)}
    if read:
        entry["read"] = read_options(read).model_dump(exclude_unset=True)
    if drift:
        entry["drift"] = {"exclude": exclude} if exclude else True
    planned = plan_feed(config, name, files, entry, force)
    route = planned.route
    if config / "routes.yml" not in planned.files and (match or read or drift):
        raise BlobgateError(f"{name} keeps the route that it has. Edit routes.yml for --match, --read or --drift.")
    suite, remarks = _learned(files, name, exclude or [], define, route.read, config, planned.suite_path)

    plugins = _plugins(config)
    for path, routed in zip(files, planned.names, strict=True):
        rules = Rules(route, Checkpoint((suite,)), route.groups(routed) or {}, planned.limits, plugins)
        with path.open("rb") as stream:
            result = judge(stream, arrive(routed, path.stat().st_size), rules)
        if not result.success:
            raise BlobgateError(f"Nothing was written, as {path} would not pass: {result.problems[0].message}")
        for problem in result.problems:
            warn(f"Warning: {path}: {problem.message}")

    say(*(f"Wrote {path}" for path in planned.write(suite)))
    say(f"Files named {route.match or route.regex} now get {_counted(suite)}, which every sample passes.", *remarks)
    if planned.ahead_of:
        say(f"The route goes ahead of that for {planned.ahead_of.feed}, which would have taken these files.")
    say("Try another file with `blobgate validate FILE`.")


def _learned(
    files: list[Path],
    name: str,
    exclude: list[str],
    define: str | None,
    options: "ReadOptions",
    config: Path,
    replaces: Path | None,
) -> _Learned:
    """Learn a suite, and merge in the operator's checks: those of the file that it `replaces`, then those defined."""
    from blobgate.learning import learn, merge
    from blobgate.learning.profiler.origin import relearn
    from blobgate.learning.profiler.suite_file import earlier_suite

    defined = _defined(define, config) if define else []
    earlier = earlier_suite(replaces) if replaces else None
    learned = learn(files, name, exclude, options)
    remarks = [learned.notes or ""]
    if earlier is None:
        suite = merge(learned, defined)
    else:
        relearned = relearn(earlier, learned)
        suite = merge(relearned.suite, defined)
        remarks += _listed("Kept, as you wrote, edited or adopted it", [c for c in relearned.kept if c in suite.checks])
        remarks += _listed("Replaced by --define", [c for c in relearned.kept if c not in suite.checks])
        remarks += _listed("Replaced, with any edit that you made to it", relearned.maybe_edited)
        remarks += [f"Checked from now on, unless you give --exclude: {name}" for name in relearned.new_columns]
    return _Learned(suite, remarks + _on_privacy(suite))


def _defined(define: str, config: Path) -> list["Check"]:
    """The checks of --define. A missing parameter is no fault in them, as a route may come to give it."""
    from blobgate.checks import rule_faults
    from blobgate.learning import parse_defined
    from blobgate.rules import Rules, Suite

    defined = parse_defined(define)
    rules = Rules.of(Suite("--define", tuple(defined)), plugins=_plugins(config))
    if faults := [fault.message for fault in rule_faults(rules) if not fault.awaits_parameter]:
        raise RulesError(" ".join(faults))
    return defined


def _listed(fate: str, checks: list["Check"]) -> list[str]:
    from blobgate.rules import sentence

    return [f"{fate}: {sentence(check)}" for check in checks]


def _on_privacy(suite: "Suite") -> list[str]:
    from blobgate.privacy.checks import is_private
    from blobgate.wording import counted

    private = sum(is_private(check.to_dict()) for check in suite.checks)
    if not private:
        return []
    return [
        f"Senders are not shown the sets, bounds and patterns of {counted(private, 'check')}. "
        'To publish those of one, set "private" to false in its "meta".'
    ]


def _plugins(config: Path) -> "Plugins":
    from blobgate.rules import Config, Plugins

    return Config(config).plugins() if (config / "plugins").is_dir() else Plugins()


def _counted(suite: "Suite") -> str:
    critical = sum(check.severity == "critical" for check in suite.checks)
    return f"{len(suite.checks)} checks ({critical} critical)"
