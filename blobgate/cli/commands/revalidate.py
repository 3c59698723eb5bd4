"""blobgate revalidate"""

from typing import Annotated

import typer


def revalidate(
    prefix: Annotated[str, typer.Argument(help='The start of the names, such as data/2027/01/. "data/" is all.')],
    force: Annotated[bool, typer.Option("--force", help="Also check files whose rules have not changed.")] = False,
    checkpoint: Annotated[str | None, typer.Option(help="Use this checkpoint in place of the route's.")] = None,
) -> None:
    """Queue files in blob storage to be checked again, after a rule is fixed.

    The account is the one that DATA_STORAGE names, or DATA_STORAGE__blobServiceUri and __queueServiceUri.

    Example: blobgate revalidate data/orders/2027-01
    """
    from blobgate.report.text import plain
    from blobgate.service import sweep
    from blobgate.service.cloud import Cloud
    from blobgate.service.settings import Settings
    from blobgate.service.stores import blobs
    from blobgate.wording import counted

    count = 0
    with blobs.outages():
        for file in sweep.revalidate(Cloud(Settings()), prefix, checkpoint, force):
            print(plain(file))
            count += 1
    if not count:
        typer.echo(f"No file's name starts with {prefix!r}. Letter case counts.", err=True)
        raise typer.Exit(1)
    typer.echo(f"Queued {counted(count, 'file')}.", err=True)
