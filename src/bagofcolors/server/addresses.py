"""Every part of a request's address means something, or the request is refused."""

from collections import Counter
from urllib.parse import unquote_to_bytes

from fastapi import Request
from starlette.convertors import PathConvertor, register_url_convertor

from bagofcolors import UsageError


class AnyText(PathConvertor):
    """Starlette's `path` stops at a line break, and drops one at the end."""

    regex = "(?s:.*)"


register_url_convertor("any_text", AnyText())


async def require_understood(request: Request) -> None:
    """The OpenAPI schema says which parameters a route takes, and which of them may be repeated."""
    try:
        # Left to Starlette, different bytes would all become U+FFFD, and two ids one.
        for part in (request.scope["raw_path"], request.scope["query_string"]):
            unquote_to_bytes(part).decode()
    except UnicodeDecodeError:
        raise UsageError("The address is not UTF-8; encode its text as UTF-8, as in caf%C3%A9.") from None
    operations = (one for path in request.app.openapi()["paths"].values() for one in path.values())
    operation = next(one for one in operations if one["operationId"] == request.scope["route"].name)
    known = {one["name"]: one["schema"] for one in operation.get("parameters", ()) if one["in"] == "query"}
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if name not in known:
            taken = ", ".join(f"`{one}`" for one in known) or "none"
            raise UsageError(f"There is no parameter {name!r} here; this route takes {taken}.")
        if times > 1 and known[name].get("type") != "array":
            raise UsageError(f"The parameter `{name}` is given {times} times; give it once.")
