"""blobgate profile, and blobgate add"""

from pathlib import Path
from typing import Annotated, Any

import typer

from blobgate.cli.options import ConfigFolder
from blobgate.cli.paths import project_of
from blobgate.cli.terminal import say
from blobgate.errors import BlobgateError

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
    from blobgate.cli.commands.profile.suites import counted_checks, learn_suite
    from blobgate.cli.reading import read_options
    from blobgate.learning.profiler.naming import feed_name
    from blobgate.learning.profiler.suite_file import suite_bytes, write_suite

    config = Path("config")
    if out:
        _require_place_for_suite(out, files)
        config = project_of(out) or config
        if not name and out.parent.name == "expectations":
            # GX finds a suite by its file's name.
            name = out.stem
    name = name or feed_name([path.name for path in files]) or "suite"
    learned = learn_suite(files, name, exclude or [], define, read_options(read or []), config, replaces=out)
    if not out:
        print(suite_bytes(learned.suite).decode(), end="")
        return
    write_suite(out, learned.suite)
    say(f"Wrote {counted_checks(learned.suite)} to {out}.", *learned.remarks)


def _require_place_for_suite(out: Path, samples: list[Path]) -> None:
    if out.resolve() in {path.resolve() for path in samples}:
        raise BlobgateError(f"--out {out} is one of the samples.")
    if out.exists() and not out.is_file():
        raise BlobgateError(f"--out must name a file, and {out} is none. Without --out, the suite is printed.")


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
    from blobgate.cli.commands.profile.suites import counted_checks, learn_suite, try_on_samples
    from blobgate.cli.reading import read_options
    from blobgate.learning.profiler.feed import plan_feed
    from blobgate.learning.profiler.naming import feed_glob, feed_name

    file_names = [path.name for path in files]
    name = name or feed_name(file_names)
    if not name:
        raise BlobgateError("The samples' names share no word. Name the feed with --name.")
    entry: dict[str, Any] = {"match": match or feed_glob(file_names)}
    if read:
        entry["read"] = read_options(read).model_dump(exclude_unset=True)
    if drift:
        entry["drift"] = {"exclude": exclude} if exclude else True
    plan = plan_feed(config, name, files, entry, force)
    keeps_its_route = config / "routes.yml" not in plan.files
    if keeps_its_route and (match or read or drift):
        raise BlobgateError(f"{name} keeps the route that it has. Edit routes.yml for --match, --read or --drift.")

    suite, remarks = learn_suite(files, name, exclude or [], define, plan.route.read, config, replaces=plan.suite_path)
    try_on_samples(suite, files, plan, config)
    say(*(f"Wrote {path}" for path in plan.write(suite)))
    pattern = plan.route.match or plan.route.regex
    say(f"Files named {pattern} now get {counted_checks(suite)}, which every sample passes.", *remarks)
    if plan.ahead_of:
        say(f"The route goes ahead of that for {plan.ahead_of.feed}, which would have taken these files.")
    say("Try another file with `blobgate validate FILE`.")
