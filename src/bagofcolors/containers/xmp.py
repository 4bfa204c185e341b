"""XMP packets, read as the tree of properties that they are (ISO 16684-1)."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bagofcolors.containers.contents import Contents
from bagofcolors.containers.spans import MOST_METADATA

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_BASIC, _TIFF = "{http://ns.adobe.com/xap/1.0/}", "{http://ns.adobe.com/tiff/1.0/}"
_PLUMBING = {
    namespace + name
    for namespace, names in {
        _BASIC: "CreatorTool MetadataDate ModifyDate",
        _TIFF: "BitsPerSample Compression ImageLength ImageWidth NativeDigest PhotometricInterpretation "
        "PlanarConfiguration SamplesPerPixel YCbCrPositioning XResolution YResolution ResolutionUnit",
        "{http://ns.adobe.com/xap/1.0/mm/}": "DocumentID InstanceID OriginalDocumentID",
        "{http://ns.adobe.com/exif/1.0/}": "ColorSpace NativeDigest PixelXDimension PixelYDimension",
        "{http://ns.adobe.com/photoshop/1.0/}": "ColorMode ICCProfile LegacyIPTCDigest",
        "{http://purl.org/dc/elements/1.1/}": "format",
    }.items()
    for name in names.split()
}
_SYNTAX = {f"{_RDF}about", f"{_RDF}parseType", "about"}
_WRAPPER = re.compile(rb"<\?xpacket[^>]*\?>")


class Statement(NamedTuple):
    """One thing that a packet says: a simple value, an ordered list, or one item of an unordered list."""

    path: tuple[str, ...]  # the property, and the fields that lead down to the value
    value: object  # an item keeps its fields together, so that a name stays with its face


def statements(packet: bytes) -> set[Statement]:
    """All but plumbing. Raises ValueError unless all of the packet is understood."""
    return {statement for statement in _parse(packet) if statement.path[0] not in _PLUMBING}


def survey(packet: bytes, contents: Contents) -> None:
    try:
        said = _parse(packet)
    except ValueError:
        contents.unknown("XMP that cannot be read", packet)
        return
    simple = {path[0]: value for path, value in said if isinstance(value, str)}
    contents.note_saved(simple.get(f"{_BASIC}ModifyDate", "").encode())
    contents.note_program(simple.get(f"{_BASIC}CreatorTool", "").encode())
    for path, value in said:
        repeats_turn = path[0] == f"{_TIFF}Orientation" and value in ("1", str(contents.orientation))
        if path[0] not in _PLUMBING and not repeats_turn:
            contents.hold(f"the XMP property {path[0].rpartition('}')[2]}", path, value)


def as_utf8(packet: bytes) -> bytes:
    return packet.decode("utf-16", "replace").encode() if packet[:2] in (b"\xff\xfe", b"\xfe\xff") else packet


def _parse(packet: bytes) -> set[Statement]:
    text = _WRAPPER.sub(b"", as_utf8(packet)).removeprefix(b"\xef\xbb\xbf").strip(b"\0 \t\r\n")
    if not text:
        return set()
    # An entity could expand without end, and the parser would drop a comment.
    if len(packet) >= MOST_METADATA or b"<!DOCTYPE" in text or b"<!--" in text:
        raise ValueError("the packet is too long, or has more than properties")
    try:
        root = ElementTree.fromstring(text)
        trees = [root] if root.tag == f"{_RDF}RDF" else list(root)
        if any(tree.tag != f"{_RDF}RDF" for tree in trees) or not trees or (root.text or "").strip():
            raise ValueError("the packet is not RDF")
        return {statement for tree in trees for node in tree for statement in _statements(node, ())}
    except (ElementTree.ParseError, LookupError, RecursionError) as error:
        raise ValueError("the packet is not XML") from error


def _statements(node: Element, path: tuple[str, ...]) -> Iterator[Statement]:
    """The same whether a value is written as an attribute or as an element."""
    texts = [(text or "").strip() for text in (node.text, *(child.tail for child in node))]
    if any(texts[1:]) or (texts[0] and not path):
        raise ValueError("there is text outside any property")
    if not path and node.tag != f"{_RDF}Description":
        yield Statement((f"{_RDF}type",), node.tag)
    if texts[0]:
        yield Statement(path, texts[0])
    for name, value in node.attrib.items():
        if name not in _SYNTAX and value.strip():
            yield Statement((*path, name), value.strip())
    for child in node:
        if path and child.tag in (f"{_RDF}Bag", f"{_RDF}Alt", f"{_RDF}Seq"):
            items = [item for item in map(_item, child) if item]
            ordered = child.tag == f"{_RDF}Seq" and items
            yield from (Statement(path, value) for value in ([tuple(items)] if ordered else items))
        else:
            yield from _statements(child, path if child.tag == f"{_RDF}Description" else (*path, child.tag))


def _item(node: Element) -> tuple[Statement, ...]:
    said = [statement for statement in _statements(node, ("",)) if statement.value != "x-default"]
    return tuple(sorted(said, key=repr))
