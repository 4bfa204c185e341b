"""The command that starts the web page and the HTTP API."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

from typer import Option

import bagofcolors
from bagofcolors.cli import flags
from bagofcolors.cli.output import warn
from bagofcolors.errors import MissingExtraError


def serve(
    db: flags.Db = None,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8256,
    writable: Annotated[
        bool, Option("--writable", help="Let the API add and remove images under ids.")
    ] = False,
    token: Annotated[
        str | None,
        Option("--token", envvar="BOC_TOKEN", metavar="TEXT", help="A secret that callers must give."),
    ] = None,
    cluster: flags.ClusterAddress = None,
) -> None:
    """Search in a web page, or through an HTTP API.

    Example: boc serve --port 8080
    """
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise MissingExtraError("`boc serve`", "server")
    from bagofcolors.server import listening
    from bagofcolors.server.app import create_app

    listening.require_protection(host, token)
    with (
        listening.listen(host, port) as listener,
        bagofcolors.Index.open(db, create=writable, cluster=cluster) as index,
        suppress(KeyboardInterrupt),
    ):
        server = listening.server_for(create_app(index, writable=writable, token=token))
        warn(f"Serving {index.path} at {listening.address_of(listener)} (Ctrl-C stops it)")
        server.run([listener])
