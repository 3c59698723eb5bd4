"""blobgate profile, and blobgate add"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blobgate.cli.options import ConfigFolder
from blobgate.errors import BlobgateError, RulesError

if TYPE_CHECKING:
    from blobgate.rules import Plugins, ReadOptions, Suite

Samples = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Good files of one feed, oldest first.")]
Name = Annotated[str | None, typer.Option(help="The suite's name. By default, what the files' names share.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out.")]
Define = Annotated[
    str | None, typer.Option(metavar="JSON", help="Checks to merge in: a list of {type, kwargs}, or its file.")
]
Read = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A `read` option, as in routes.yml.")]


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
    from blobgate.cli.checking import read_options
    from blobgate.learning.feed import suite_bytes, write_whole
    from blobgate.learning.naming import feed_name

    if out and out.resolve() in {path.resolve() for path in files}:
        raise BlobgateError(f"--out {out} is one of the samples.")
    # GX finds a suite by its file's name.
    stored = out.stem if out and out.parent.name == "expectations" else None
    name = name or stored or feed_name([path.name for path in files]) or "suite"
    project = out and next((up.parent for up in out.absolute().parents if up.name == "expectations"), None)
    suite = _learned(files, name, exclude or [], define, read_options(read or []), project or Path("config"))
    if out and (out.is_file() or not out.exists()):
        write_whole(out, suite_bytes(suite))
        print(f"Wrote {_counted(suite)} to {out}. {suite.notes}")
    elif out:
        raise BlobgateError(f"--out must name a file, and {out} is none. Without --out, the suite is printed.")
    else:
        print(suite_bytes(suite).decode(), end="")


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
    force: Annotated[bool, typer.Option("--force", help="Replace the suite of a feed that is already there.")] = False,
    config: ConfigFolder = Path("config"),
) -> None:
    """Add a feed: learn its suite from good files, and give it a checkpoint and a route.

    \b
    Examples:
      blobgate add orders_2027-01-*.csv
      blobgate add stock/week_01.xlsx --name stock --match "stock/*.xlsx" --read sheet=Stock --drift
    """
    from blobgate.cli.checking import read_options
    from blobgate.gate import arrive, judge
    from blobgate.learning.feed import plan
    from blobgate.learning.naming import feed_glob, feed_name
    from blobgate.rules import Checkpoint, Rules

    names = [path.name for path in files]
    if not (name := name or feed_name(names)):
        raise BlobgateError("The samples' names share no word. Name the feed with --name.")
    entry: dict[str, Any] = {"match": match or feed_glob(names)}
    if read:
        entry["read"] = read_options(read).model_dump(exclude_unset=True)
    if drift:
        entry["drift"] = {"exclude": exclude} if exclude else True
    planned = plan(config, name, files, entry, force)
    route = planned.route
    if config / "routes.yml" not in planned.files and (match or read or drift):
        raise BlobgateError(f"{name} keeps the route that it has. Edit routes.yml for --match, --read or --drift.")
    suite = _learned(files, name, exclude or [], define, route.read, config)

    plugins = _plugins(config)
    for path, routed in zip(files, planned.names, strict=True):
        rules = Rules(route, Checkpoint((suite,)), route.groups(routed) or {}, planned.limits, plugins)
        with path.open("rb") as stream:
            result = judge(stream, arrive(routed, path.stat().st_size), rules)
        if not result.success:
            raise BlobgateError(f"Nothing was written, as {path} would not pass: {result.problems[0].message}")
        for problem in result.problems:
            print(f"Warning: {path}: {problem.message}", file=sys.stderr)

    print(*(f"Wrote {path}" for path in planned.write(suite)), sep="\n")
    print(
        f"Files named {route.match or route.regex} now get {_counted(suite)}, which every sample passes. {suite.notes}"
    )
    if planned.ahead_of:
        print(f"The route goes ahead of that for {planned.ahead_of.feed}, which would have taken these files.")
    print("Read the suite through, then try another file with `blobgate validate FILE`.")


def _learned(
    files: list[Path], name: str, exclude: list[str], define: str | None, options: "ReadOptions", config: Path
) -> "Suite":
    from blobgate.learning import learn, merge, parse_defined

    if not define:
        return learn(files, name, exclude, options)
    from blobgate.engine import rule_faults
    from blobgate.rules import Rules, Suite

    defined = parse_defined(define)
    rules = Rules.of(Suite("--define", tuple(defined)), plugins=_plugins(config))
    # A route may come to give the parameters.
    if faults := [fault.message for fault in rule_faults(rules) if not fault.awaits_parameter]:
        raise RulesError(" ".join(faults))
    return merge(learn(files, name, exclude, options), defined)


def _plugins(config: Path) -> "Plugins":
    from blobgate.rules import Config, Plugins

    return Config(config).plugins() if (config / "plugins").is_dir() else Plugins()


def _counted(suite: "Suite") -> str:
    critical = sum(check.severity == "critical" for check in suite.checks)
    return f"{len(suite.checks)} checks ({critical} critical)"
