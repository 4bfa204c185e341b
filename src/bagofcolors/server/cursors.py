"""A place in the list of images that holds when others come and go: the last one's path or id."""

import json
from base64 import b64decode, urlsafe_b64encode

from bagofcolors import Item, UsageError


def cursor_after(item: Item) -> str:
    return urlsafe_b64encode(json.dumps([item.path, item.id]).encode()).decode().rstrip("=")


def item_before(cursor: str) -> Item:
    try:
        match json.loads(b64decode(cursor + "=" * (-len(cursor) % 4), "-_", validate=True)):
            case [str(path), None]:
                path.encode(errors="surrogateescape")
                return placeholder(path, None)
            case [None, str(name) | int(name)]:
                return placeholder(None, name)
    except (ValueError, RecursionError):
        pass
    raise UsageError("The parameter `after` is wrong; give the `next` of the page before.")


def placeholder(path: str | None, name: str | int | None) -> Item:
    """Enough of an item for `Index.items(after=...)`."""
    return Item(path, name, "", 0, 0, 0, False)
