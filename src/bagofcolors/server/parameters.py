"""Parameters and bodies that several routes share."""

import json
from typing import Annotated, Any

from fastapi import Query

from bagofcolors import UsageError

RegionText = Annotated[str | None, Query(description="X,Y,W,H in pixels of the upright, full-size image.")]
Subject = Annotated[bool, Query(description="Discount the backdrop.")]
Palettes = Annotated[bool, Query(description="Give each image its main `colors`.")]
Offset = Annotated[int, Query(ge=0, le=1 << 40, description="How many to skip.")]
Taken = Annotated[tuple[str, ...], Query(description="2019, 2019-06-30 or FROM..TO. Twice means either.")]
Under = Annotated[
    tuple[str, ...], Query(description="A folder within the index's roots. Twice means either.")
]
Time = Annotated[float | None, Query(ge=0, le=1e7, description="The frame at this second of a video.")]
Page = Annotated[int | None, Query(ge=1, le=1_000_000, description="This page of a document, from 1.")]
Where = Annotated[tuple[str, ...], Query(description="KEY=VALUE. The same key twice means either value.")]


def body(description: str, media_type: str) -> dict[str, Any]:
    """For the OpenAPI schema: FastAPI cannot tell from a route that streams its body what the body is."""
    schema = {"type": "object"} if media_type.endswith("json") else {"type": "string", "format": "binary"}
    content = {media_type: {"schema": schema}}
    return {"requestBody": {"description": description, "required": True, "content": content}}


IMAGE_BODY = body("The bytes of an image file.", "application/octet-stream")


def parse_object(content: bytes, *known: str) -> dict[str, Any]:
    """A JSON object; with only the `known` keys, if any are named.

    Not through Pydantic, which refuses the surrogate escapes that stand for a name's bytes.
    """
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise UsageError("The body must be a JSON object.")
    if known and (unknown := [key for key in parsed if key not in known]):
        raise UsageError(f"There is no key {unknown[0]!r:.80} here; the body takes {', '.join(known)}.")
    return parsed


def parse_region(text: str | None) -> tuple[float, float, float, float] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"A region is four numbers of pixels, X,Y,W,H, not {text!r}.") from None
    return x, y, width, height


def is_path(text: object) -> bool:
    try:
        return isinstance(text, str) and b"\0" not in text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return False
