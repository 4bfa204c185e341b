"""The command that shows a picture's main colours."""

import os
from typing import Annotated

import typer
from typer import Argument, Exit

import bagofcolors
from bagofcolors import ImageError, MissingExtraError
from bagofcolors.cli import flags
from bagofcolors.cli.output import emit, say, warn


def palette(
    images: Annotated[list[str], Argument(metavar="IMAGE", help="Pictures; they need no index.")],
    subject: flags.Subject = False,
    as_json: flags.Json = False,
) -> None:
    """Show each picture's main colours and their shares.

    Example: boc palette dress.jpg --subject
    """
    failed = False
    for path in (os.path.abspath(os.path.expanduser(image)) for image in images):
        try:
            swatches = bagofcolors.palette(path, subject=subject)
        except (ImageError, MissingExtraError) as error:
            failed = True
            warn(f"Error: {path}: {error}")
            if as_json:
                emit({"path": path, "colors": [], "error": str(error)})
            continue
        if as_json:
            emit({"path": path, "colors": swatches})
            continue
        say(path, bold=True)
        for swatch in swatches:
            red, green, blue = bytes.fromhex(swatch.hex[1:])
            typer.echo(f"  {swatch.hex} {swatch.share:4.0%} {typer.style('    ', bg=(red, green, blue))}")
    raise Exit(int(failed))
