"""ExifTool as the oracle of what a file holds besides pixels, in both directions."""

import json
import os
import re
import shutil
import subprocess

import imagecodecs
import pytest

from bagofcolors.containers.contents import Contents, lacking
from bagofcolors.images.inspection import read_contents
from tests.images.drawing import encode, scene

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exiftool():
    """Runs many commands in one process, and returns what they print."""
    if not shutil.which("exiftool"):
        (pytest.fail if os.environ.get("BOC_REQUIRE_DATA") else pytest.skip)("exiftool is not installed")

    def run(*commands):
        lines = "".join(f"{argument}\n" for command in commands for argument in (*command, "-execute"))
        return subprocess.run(["exiftool", "-@", "-"], input=lines, capture_output=True, text=True).stdout

    return run


def regions(left, right):
    faces = (
        f"{{Name={name},Type=Face,Area={{X={x},Y=0.5,W=0.1,H=0.1}}}}"
        for name, x in ((left, 0.2), (right, 0.8))
    )
    return f"{{RegionList=[{','.join(faces)}]}}"


WORDS, DATES = ("Alpha", "Beta"), ("2003:07:14 15:02:11", "2004:07:14 15:02:11")
EXIF = {
    "EXIF:Artist": WORDS,
    "EXIF:UserComment": WORDS,
    "EXIF:XPKeywords": WORDS,
    "EXIF:SerialNumber": WORDS,
    "EXIF:ExposureCompensation": (0, 1),
    "EXIF:DateTimeOriginal": DATES,
    "EXIF:ModifyDate": DATES,
    "EXIF:XResolution": (300, 600),
    "GPS:GPSLatitude": (48.858370, 48.858371),
    "GPS:GPSAreaInformation": WORDS,
    "InteropIFD:RelatedImageFileFormat": WORDS,
}
XMP = {
    "XMP-dc:Subject": WORDS,
    "XMP-dc:Description-de": WORDS,
    "XMP-dc:Creator": WORDS,
    "XMP-xmp:Rating": (4, 5),
    "XMP-xmp:ModifyDate": DATES,
    "XMP-xmpMM:PreservedFileName": WORDS,
    "XMP-tiff:Orientation#": (6, 8),
    "XMP-crs:Exposure2012": (1, 2),
    "XMP-GPano:ProjectionType": WORDS,
    "XMP-mwg-rs:RegionInfo": (regions(*WORDS), regions(*WORDS[::-1])),
}
IPTC = {"IPTC:Keywords": WORDS, "IPTC:Caption-Abstract": WORDS, "IPTC:Destination": WORDS}
PHOTOSHOP = {"Photoshop:URL": WORDS, "Photoshop:CopyrightFlag": (True, False)}
COMMENT = {"Comment": WORDS}
PNG = {
    "PNG:Title": WORDS,
    "PNG:Description-fr": WORDS,
    "PNG:CreationTime": DATES,
    "PNG:ModifyDate": DATES,
    "PNG:Gamma": (1, 1.8),
    "PNG:PixelsPerUnitX": (11811, 23622),
}
WRITTEN = {
    "jpg": EXIF | XMP | IPTC | PHOTOSHOP | COMMENT | {
        "IFD1:Artist": WORDS, "Ducky:Comment": WORDS, "Ducky:Copyright": WORDS, "JFIF:XResolution": (300, 600)
    },
    "png": EXIF | XMP | IPTC | COMMENT | PNG,
    "tif": EXIF | XMP | IPTC | PHOTOSHOP,
    "gif": XMP | COMMENT,
    "webp": EXIF | XMP,
    "heic": EXIF | XMP,
    "avif": EXIF | XMP,
    "jxl": EXIF | XMP,
    "jp2": EXIF | XMP | IPTC,
    "ppm": COMMENT,
}  # fmt: skip


def bare(extension):
    if extension == "jxl":
        return bytes(imagecodecs.jpegxl_encode(scene(), usecontainer=True))
    kinds = {"jpg": "JPEG", "tif": "TIFF", "heic": "HEIF", "jp2": "JPEG2000"}
    return encode(scene(), kinds.get(extension, extension.upper()))


@pytest.mark.parametrize("extension", WRITTEN)
def test_all_that_exiftool_writes_is_seen(exiftool, tmp_path, extension):
    source, tags = tmp_path / f"bare.{extension}", WRITTEN[extension]
    source.write_bytes(bare(extension))
    paths = {(tag, n): tmp_path / f"{row}-{n}.{extension}" for row, tag in enumerate(tags) for n in (0, 1)}
    exiftool(*((f"-{tag}={tags[tag][n]}", shutil.copyfile(source, path)) for (tag, n), path in paths.items()))
    plain = read_contents(source)
    for tag in tags:
        tagged, changed = (read_contents(paths[tag, n]) for n in (0, 1))
        assert lacking(tagged, plain), tag
        assert lacking(tagged, changed), tag
        assert lacking(plain, tagged) == lacking(tagged, tagged) == [], tag
        assert tagged.whole, tag


# What says how the pixels are stored, or by what and when the file was last saved.
PLUMBING_GROUPS = re.compile(r"ExifTool|System|Composite|ICC.*|Adobe|JFIF|IFD1|QuickTime|Meta|Jpeg2000")
PLUMBING = re.compile(
    r"File:(?!Comment).*|(RIFF|GIF):.*|PNG:(White|Red|Green|Blue)(Point)?[XY]|XMP-xmpMM:.*ID"
    r"|.*:((Exif|Related)?Image(Width|Height)|Bit(Depth|sPerSample)|Color(Type|Space|Mode|Map)|Compress.*|Filter"
    r"|Interlace|Palette.*|Transparency|SignificantBits|BackgroundColor|SRGBRendering|ProfileName|Gamma"
    r"|PhotometricInterpretation|FillOrder|Predictor|PlanarConfiguration|Sample(sPerPixel|Format)|ExtraSamples"
    r"|(Strip|Tile).*|RowsPerStrip|SubfileType|PageNumber|T[46]Options|JPEGTables|YCbCr.*|WhitePoint"
    r"|PrimaryChromaticities|ComponentsConfiguration|Orientation|.Resolution|ResolutionUnit|DisplayedUnits."
    r"|PixelUnits|PixelsPerUnit.|.*Version|InteropIndex|GPSVersionID|XMPToolkit|About|Format|ICCProfileName"
    r"|.*Digest|CodedCharacterSet|Photoshop(Quality|Format)|ProgressiveScans|HasRealMergedData"
    r"|(Writer|Reader)Name|Quality|Software.*|PreviewImage.*|CreatorTool|(Modify|Metadata)Date|SubSecTime|OffsetTime|Date[cm].*)"
)
# Blocks that are held whole, and of which ExifTool cannot delete a single tag.
BLOCKS = {
    "MakerNotes": "the tag MakerNote",
    "PrintIM": "the tag PrintImageMatching",
    "Photoshop": "a Photoshop resource",
    "MPF": "a block of another program's data",
    "FlashPix": "a block of another program's data",
    "PNG:SuggestedPalette": "a chunk of the type sPLT",
}


def test_all_that_exiftool_reads_from_real_files_is_seen_or_plumbing(exiftool, data, tmp_path):
    """A tag is seen if the file holds less once ExifTool has deleted it."""
    listing = exiftool(("-json", "-G0:1", "-struct", "-a", "-r", "--ext", "txt", data / "formats"))
    deletions, unseen = {}, []
    for record in json.loads(listing):
        path = record.pop("SourceFile")
        contents = read_contents(path)
        if re.search("further pages|cannot be inspected|a video", " ".join(contents.unknowns.values())) and (
            contents.format in ("RAW", "AVIF") or contents.frames > 1
        ):
            continue  # the file is one unknown
        for key, value in record.items():
            family, group, name = key.split(":")[0], *key.split(":")[-2:]
            if PLUMBING_GROUPS.fullmatch(group) or PLUMBING.fullmatch(f"{group}:{name}") or value == "":
                continue
            if words := BLOCKS.get(family) or BLOCKS.get(f"{group}:{name}"):
                unseen += [(path, key)] * (words not in lacking(contents, Contents("")))
            else:
                deletions[path, f"{group}:{name}"] = tmp_path / f"{len(deletions)}{os.path.splitext(path)[1]}"
    exiftool(*(("-m", f"-{tag}=", shutil.copyfile(path, copy)) for (path, tag), copy in deletions.items()))
    for (path, tag), copy in deletions.items():
        if len(read_contents(copy).holdings) >= len(read_contents(path).holdings):
            unseen.append((path, tag))
    assert len(deletions) > 100
    assert not unseen, "\n".join(map(str, unseen))
