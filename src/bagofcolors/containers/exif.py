"""What the tags of EXIF and TIFF mean (CIPA DC-008, TIFF 6.0)."""

import io
from collections.abc import Iterator

from PIL.ExifTags import GPS, GPSTAGS, IFD, TAGS, Base

from bagofcolors.containers import iptc, spans, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Tags

# How the pixels are stored, where other tags are, and when and by what the file was last saved.
_PLUMBING_NAMES = """
    NewSubfileType SubfileType ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation
    Thresholding FillOrder StripOffsets Orientation SamplesPerPixel RowsPerStrip StripByteCounts
    MinSampleValue MaxSampleValue XResolution YResolution PlanarConfiguration T4Options T6Options
    ResolutionUnit PageNumber Software DateTime Predictor WhitePoint PrimaryChromaticities ColorMap TileWidth
    TileLength TileOffsets TileByteCounts ExtraSamples SampleFormat JPEGTables JpegIFOffset JpegIFByteCount
    YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite ExifOffset InterColorProfile
    GPSInfo ExifVersion OffsetTime ComponentsConfiguration CompressedBitsPerPixel SubsecTime FlashPixVersion
    ColorSpace ExifImageWidth ExifImageHeight ExifInteroperabilityOffset InteropIndex RelatedImageWidth
    RelatedImageLength
"""
_INTEROP_VERSION, _WINDOWS_PLUMBING = 2, (769, 771, 20752, 20753, 20754, 59932, 59933)
_PLUMBING = {*(Base[name] for name in _PLUMBING_NAMES.split()), _INTEROP_VERSION, *_WINDOWS_PLUMBING}
_NESTED = {
    Base.XMLPacket: xmp.survey,
    Base.IPTCNAA: iptc.survey,
    Base.ImageResources: iptc.survey_resources,
}
_EXPOSURE = Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.ExposureBiasValue
_WORDS: dict[int, str] = {37724: "Photoshop's layers"}
_INCHES = {0: 1, 2: 1, 3: 1 / 2.54}  # by ResolutionUnit


def survey(data: bytes, contents: Contents) -> None:
    """Of a block of EXIF."""
    data = data.removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0")
    first = Tags(file := io.BytesIO(data))
    if data.strip(b"\0") and not survey_tags(first, contents):
        contents.unknown("EXIF that cannot be read in full", data)
    for page in first.chain():
        for start, end in page.pixel_spans():  # it may still show what was cropped or painted out
            contents.hold("a thumbnail", data[start:end].rstrip(b"\0"))
    for start, end in spans.unclaimed(file, claimed(first)):
        contents.unknown("data in its EXIF that no tag leads to", data[start:end].strip(b"\0"))


def survey_tags(first: Tags, contents: Contents) -> bool:
    """Whether all of the tags could be read."""
    contents.camera = contents.camera or camera(first)
    contents.orientation = max(contents.orientation, first.orientation())
    contents.note_program(first.block(Base.Software))
    contents.note_saved(first.text(Base.DateTime))
    if Base.XResolution in first:
        across, down = (_number(first, tag) for tag in (Base.XResolution, Base.YResolution))
        contents.hold_resolution(across, down or across, _INCHES.get(first.number(Base.ResolutionUnit)))
    intact = True
    for kind, tags in directories(first):
        intact &= tags.is_intact() and Base.SubIFDs not in tags
        (_survey_place if kind == IFD.GPSInfo else _survey_directory)(tags, contents)
    return intact


def directories(first: Tags) -> Iterator[tuple[int, Tags]]:
    """Each directory, with the tag that leads to it, or 0 for that of a picture or thumbnail."""
    for page in first.chain():
        yield 0, page
        yield from ((IFD.GPSInfo, tags) for tags in page.children(IFD.GPSInfo)[:1])
        for details in page.children(IFD.Exif)[:1]:
            yield IFD.Exif, details
            for kind in (IFD.Interop, IFD.GPSInfo):
                yield from ((kind, tags) for tags in details.children(kind)[:1])


def claimed(first: Tags) -> list[spans.Span]:
    return [span for _, tags in directories(first) for span in (*tags.spans(), *tags.pixel_spans())]


def camera(tags: Tags) -> str | None:
    make, model = _text(tags, Base.Make), _text(tags, Base.Model)
    named_twice = model.lower().startswith(make.lower().partition(" ")[0])
    return (model if model and named_twice else f"{make} {model}".strip()) or None


def _survey_directory(tags: Tags, contents: Contents) -> None:
    if Base.ExifImageWidth in tags:
        contents.shot_size = sorted(map(tags.number, (Base.ExifImageWidth, Base.ExifImageHeight)))
    for tag in sorted(set(tags) - _PLUMBING):
        value = tags.value(tag)
        if tag in _NESTED:
            _NESTED[Base(tag)](tags.block(tag), contents)
        elif isinstance(value, tuple):
            contents.hold(_words(tag), value)
            if tag in _EXPOSURE and value:
                contents.exposure[TAGS[tag]] = value[0]
        elif (value[8:] if tag == Base.UserComment else value).strip(b"\0 "):  # it starts with an encoding
            contents.hold(_words(tag), value.rstrip(b"\0 "))


def _survey_place(tags: Tags, contents: Contents) -> None:
    """Android hides a place by writing zeros over it, and cameras without a fix write zeros too."""
    placed = any(any(tags.value(tag)) for tag in (GPS.GPSLatitude, GPS.GPSLongitude) if tag in tags)
    for tag in set(tags) - {GPS.GPSVersionID}:
        value = tags.value(tag)
        if placed or (any(value) and tag not in (GPS.GPSLatitudeRef, GPS.GPSLongitudeRef)):
            plain = value.rstrip(b"\0 ") if isinstance(value, bytes) else value
            contents.hold(f"the tag {GPSTAGS.get(tag, f'GPS {tag}')}", plain)


def _words(tag: int) -> str:
    return _WORDS.get(tag) or f"the tag {TAGS.get(tag, tag)}"


def _number(tags: Tags, tag: int) -> float:
    return next(iter(tags.value(tag)), 0) if tag in tags else 0


def _text(tags: Tags, tag: int) -> str:
    return tags.text(tag).partition(b"\0")[0].decode(errors="replace").strip()
