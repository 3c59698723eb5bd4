"""blobgate validate"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from blobgate.errors import BlobgateError


class Engine(StrEnum):
    PANDAS = "pandas"
    SPARK = "spark"


def validate(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files to check. - is standard input.")],
    config: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that holds routes.yml. [default: config]")
    ] = None,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One suite for every file, with no routes.")
    ] = None,
    auto: Annotated[bool, typer.Option("--auto", help="Learn the suite from the files themselves.")] = False,
    define: Annotated[
        str | None, typer.Option(metavar="JSON", help="Checks to merge in: a list of {type, kwargs}, or its file.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column not to check.")] = None,
    read: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A `read` option, over the route's own.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The name to route by, which also gives the format.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one result a line, and nothing else.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the result, the suite, a site and the bad cells here.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML for CI.")] = None,
    engine: Annotated[Engine, typer.Option(help="spark is for a file too large for one machine.")] = Engine.PANDAS,
    publish: Annotated[
        bool, typer.Option("--publish", help="Deliver the result as the outcome of the blob data/NAME.")
    ] = False,
) -> None:
    """Check files. Exits with 0 if all pass, 1 if a sender must fix one, and 2 if you must act.

    \b
    Examples:
      blobgate validate samples/trips_2026-02.csv
      blobgate validate orders.xlsx --suite orders.json --read sheet=Orders --out report
      blobgate validate new_feed.csv --auto --out report
      curl -s https://example.org/trips.csv | blobgate validate - --name trips_2026-03.csv --json
    """
    from blobgate.cli.commands.validate.checking import check_here, check_on_spark
    from blobgate.cli.commands.validate.choice import RuleChoice
    from blobgate.cli.commands.validate.files import local_files
    from blobgate.cli.commands.validate.output import Output

    choice = RuleChoice(config, suite, auto, define, exclude or [], read or [])
    if config and (suite or auto):
        raise BlobgateError("--config takes the rules from routes.yml, so it cannot go with --suite or --auto.")
    if name and len(files) > 1:
        raise BlobgateError("--name stands for one file.")
    if publish and not choice.is_the_feeds_own:
        raise BlobgateError(
            "--publish speaks for the feed, so it takes the feed's own rules: use it with --config alone."
        )
    spark = engine is Engine.SPARK
    output = Output(as_json, out, junit, len(files))
    publisher = None
    if publish:
        from blobgate.cli.commands.validate.publishing import Publisher

        publisher = Publisher()
        name = publisher.routed_name(files, name)
    with local_files(files, name, choice, spark, keep_rows=bool(out or publish)) as sources:
        publications = [publisher.pin(source) for source in sources] if publisher else []
        results = check_on_spark(sources) if spark else check_here(sources)
        for number, result in enumerate(results):
            source = sources[number]
            row_files = source.rows.files() if source.rows else []
            if publications:
                result = publications[number].deliver(result, source.rules, row_files)
            output.add(result, source.rules, row_files)
    output.finish()
    raise typer.Exit(output.exit_code)
