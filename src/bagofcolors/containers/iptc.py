"""IPTC's fields (IIM 4.2), and Photoshop's image resources, among which they are usually found."""

import struct

from bagofcolors.containers import xmp
from bagofcolors.containers.contents import Contents

_FIELD_PLUMBING = {(1, 0), (1, 90), (2, 0)}  # versions, and the character set
_FIELD_WORDS = {(2, 5): "title", (2, 25): "keyword", (2, 80): "author", (2, 120): "caption"}
_IPTC, _XMP, _RESOLUTION = 0x0404, 0x0424, 0x03ED
# The JPEG quality, the program's version, and a checksum of the fields.
_RESOURCE_PLUMBING = {0x0406, 0x0421, 0x0425}
_PATHS = range(2000, 3000)


def survey(data: bytes, contents: Contents) -> None:
    at = 0
    while at + 5 <= len(data):
        marker, record, number, length = struct.unpack_from(">BBBH", data, at)
        if marker != 0x1C or length & 0x8000 or at + 5 + length > len(data):  # the top bit: a longer form
            break
        value, at = data[at + 5 : at + 5 + length], at + 5 + length
        if value and (record, number) not in _FIELD_PLUMBING:
            contents.hold(f"an IPTC {_FIELD_WORDS.get((record, number), 'field')}", record, number, value)
    if data[at:].strip(b"\0"):
        contents.unknown("IPTC fields that cannot be read", data[at:])


def survey_resources(data: bytes, contents: Contents) -> None:
    at = 0
    while data.startswith(b"8BIM", at) and at + 12 <= len(data):
        kind, name_length = struct.unpack_from(">HB", data, at + 4)
        start = at + 12 + name_length // 2 * 2  # the name and the value are padded to even lengths
        end = start + int.from_bytes(data[start - 4 : start])
        if end > len(data):
            break
        name, value = data[at + 7 : at + 7 + name_length], data[start:end]
        if kind == _IPTC:
            survey(value, contents)
        elif kind == _XMP:
            xmp.survey(value, contents)
        elif kind == _RESOLUTION and len(value) == 16:
            across, down = struct.unpack(">I4xI4x", value)
            contents.hold_resolution(across / 65536, down / 65536, 1)
        elif kind not in _RESOURCE_PLUMBING:
            contents.hold("a clipping path" if kind in _PATHS else "a Photoshop resource", kind, name, value)
        at = end + len(value) % 2
    if data[at:].strip(b"\0"):
        contents.unknown("Photoshop resources that cannot be read", data[at:])
