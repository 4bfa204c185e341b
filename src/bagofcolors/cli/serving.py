"""The command that starts the web page and the HTTP API."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

import bagofcolors
from bagofcolors import MissingExtraError, UsageError
from bagofcolors.cli import flags
from bagofcolors.cli.output import warn


def serve(
    db: flags.Db = None,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8256,
    writable: Annotated[
        bool,
        Option("--writable", help="Allow changes: images under ids, metadata and, with a token, the review."),
    ] = False,
    token: Annotated[
        str | None,
        Option("--token", envvar="BOC_TOKEN", metavar="TEXT", help="A secret that callers must give."),
    ] = None,
    cluster: flags.ClusterAddress = None,
    set_aside: Annotated[
        Path | None,
        Option("--set-aside", metavar="FOLDER", help="Let the review move spare copies to this folder."),
    ] = None,
) -> None:
    """Search in a web page, or through an HTTP API.

    Example: boc serve --port 8080
    """
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise MissingExtraError("`boc serve`", "server")
    from bagofcolors.server import listening
    from bagofcolors.server.app import create_app

    listening.require_protection(host, token)
    if set_aside and not (writable and token):
        raise UsageError("--set-aside moves files, so it needs --writable, and BOC_TOKEN or --token.")
    folder = set_aside and set_aside.expanduser().absolute()
    with (
        listening.listen(host, port) as listener,
        bagofcolors.Index.open(db, create=writable, cluster=cluster) as index,
        suppress(KeyboardInterrupt),
    ):
        if folder:
            index.set_aside(folder)  # which refuses a folder that is unfit
        server = listening.server_for(create_app(index, writable=writable, token=token, set_aside=folder))
        warn(f"Serving {index.path} at {listening.address_of(listener)} (Ctrl-C stops it)")
        server.run([listener])
