"""What the page's tests do, and where they look."""

from base64 import b64encode

import pytest

_HAND_OVER = """([kind, base64]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "handed.png"));
  const Event = kind === "drop" ? DragEvent : ClipboardEvent;
  dispatchEvent(new Event(kind, {dataTransfer: files, clipboardData: files}));
}"""


def on(*screens):
    return pytest.mark.parametrize("page", screens, indirect=True)


on_both = on("desktop", "phone")


def upload(page, content):
    """Pick these bytes, or the file at this path."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Search by picture").click()
    named = {"name": "query.png", "mimeType": "application/octet-stream", "buffer": content}
    chooser.value.set_files(named if isinstance(content, bytes) else content)


def hand_over(page, kind, content):
    page.evaluate(_HAND_OVER, [kind, b64encode(content).decode()])


def drag(page, within, start, end):
    """Between two points, given as fractions of an element's box."""
    page.locator(within).scroll_into_view_if_needed()
    box = page.locator(within).bounding_box()
    first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=4)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def opener(page, name):
    return page.locator(f'.opener[aria-label^="Open {name}"]')


def sign_in(page, token="sesame"):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def names(page):
    return page.locator(".tile .caption .name")


def verified(page):
    return page.locator(".tile:has(.verified) .name")


def title(page):
    return page.locator("dialog h2")


def lies_within(inner, outer):
    """Whether the middle of one element is inside the other."""
    small, large = inner.bounding_box(), outer.bounding_box()
    return all(
        0 < small[start] + small[size] / 2 - large[start] < large[size]
        for start, size in (("x", "width"), ("y", "height"))
    )
