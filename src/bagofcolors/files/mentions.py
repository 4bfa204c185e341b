"""The names of pictures and videos that a text file holds."""

import codecs
import html
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from bagofcolors.containers.formats import open_regular
from bagofcolors.files.companions import is_media
from bagofcolors.files.names import folded

HEAD = 4096  # bytes that tell text from other data
BLOCK = 1 << 20  # a longer file is read on only while it keeps naming pictures
MOST_BLOCKS = 16
LONGEST_PATH = 400

_EXTENSION = re.compile(r"\.[a-z3][a-z0-9]{1,4}(?![a-z0-9])")
_KEY_REVERSED = re.compile(r"[^.]*\.(\)\d+\( ?)?[a-z0-9_-]*")
# A name without its extension, where that cannot be an ordinary word: after a folder, or with a digit.
_BARE = re.compile(r"(?<![\w-])(?:[\w-]{1,80}/[\w-]{1,80}(?!/)|(?=[a-z_-]{0,80}\d)[\w-]{6,80})(?![\w-]|\.\w)")
# Never opened: on POSIX, closing a file drops every lock that this process holds on it, SQLite's included.
_DATABASE = re.compile(rb"(\.(sqlite3?|db3?|lock)|-(wal|shm|journal))$", re.IGNORECASE)
_ESCAPE = re.compile(r"(\\u[0-9a-fA-F]{4})+")
# This program's own reports name every spare file, and nothing depends on them.
_OWN_REPORT = re.compile(
    r'\{"paths": \[|\{"path": ".*", "(kept|status|id|files)": |group,kind,path,|path,(status|id,match)'
    r'|(?s:.*)<meta name="generator" content="bagofcolors'
)


class Mentions(NamedTuple):
    """All in folded text."""

    texts: set[str]  # each ends with a name; where that begins, only a known name can tell
    stems: set[str]  # what may be a name without its extension, or a folder and such a name
    complete: bool = True  # false for a list of pictures that is too long to read


def read_mentions(path: bytes) -> Mentions:
    """There are none in a binary file. Raises OSError."""
    found = Mentions(set(), set())
    if _DATABASE.search(path):
        return found
    with open_regular(path) as file:
        head = file.read(HEAD)
        encoding = _encoding(head)
        if not encoding or _OWN_REPORT.match(head.decode(encoding, "replace")):
            return found
        decoder = codecs.getincrementaldecoder(encoding)("boc-latin" if encoding == "utf-8" else "replace")
        text = decoder.decode(head)
        for _ in range(MOST_BLOCKS):
            block = file.read(BLOCK)
            text += decoder.decode(block)
            spellings = _spellings(text)
            found.texts.update(named := [mention for one in spellings for mention in _mentions(one)])
            found.stems.update(*map(_BARE.findall, spellings))
            if len(block) < BLOCK or not named:
                return found
            text = text[-LONGEST_PATH:]
    return found._replace(complete=False)


def read_words(path: bytes) -> set[str]:
    """All that may be a file's name, or its last word, in the first block of a text. Raises OSError."""
    if _DATABASE.search(path):
        return set()
    with open_regular(path) as file:
        head = file.read(HEAD)
        text = (head + file.read(BLOCK)).decode(encoding, "replace") if (encoding := _encoding(head)) else ""
    return {word for spelling in _spellings(text) for word in words_in(spelling)}


def words_in(text: str) -> list[str]:
    return re.findall(r"[\w-]+(?:\.[\w-]+)*", text)


def key_of(text: str) -> str:
    """An end that a name has in common with every mention of it."""
    end = _KEY_REVERSED.match(text[::-1])
    return end[0] if end else text


def lead_in(mention: str, name: str) -> str | None:
    """What stands before the name; None if the mention is of another name."""
    before = mention.removesuffix(name)
    return None if before == mention or re.match(r"[a-z0-9_-]", before[-1:]) else before


def _encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" not in head:
        return "utf-8"
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 100:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _latin(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are most often Windows' Western code page."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("boc-latin", _latin)


def _spellings(text: str) -> set[str]:
    """As it stands, and without the escapes of URLs, HTML, JSON and shells."""
    plain = _ESCAPE.sub(
        lambda run: bytes.fromhex(run[0].replace("\\u", "")).decode("utf-16-be", "replace"), text
    )
    plain = re.sub(r"\\([ /()'&])", r"\1", unquote(html.unescape(plain)))
    return {re.sub(r"\\+", "/", folded(spelling)) for spelling in {text, plain}}


def _mentions(text: str) -> Iterator[str]:
    wanted = {extension for extension in set(_EXTENSION.findall(text)) if is_media(extension.encode())}
    for found in _EXTENSION.finditer(text) if wanted else ():
        if found[0] in wanted:
            before = text[max(found.end() - LONGEST_PATH, 0) : found.end()]
            yield before[max(map(before.rfind, '\n\r\t"<>')) + 1 :]
