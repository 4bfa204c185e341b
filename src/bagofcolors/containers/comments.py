"""Comments, which are the same thing in whichever format they stand."""

import re

from bagofcolors.containers.contents import Contents

_ENCODERS = re.compile(
    rb"CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (default quality|quality = \d+)|Lavc[\d.]+"
    rb"|Created with (The )?GIMP( on a Mac)?|AppleMark|Intel\(R\) JPEG Library, version \[?[\d.,]+\]?"
)


def survey(comment: bytes, contents: Contents) -> None:
    comment = comment.strip(b"\0 \r\n")
    if comment and not _ENCODERS.fullmatch(comment):
        contents.hold("a comment", comment)
