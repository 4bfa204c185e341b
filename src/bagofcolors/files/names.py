"""What the name of a file or a folder says: that it is a copy, nothing at all, or something of its own."""

import os
import re
import unicodedata
from collections.abc import Container, Sequence
from functools import lru_cache

from bagofcolors.files.paths import lineage

# What file managers, browsers and sync programs add to the name of a copy, in the commonest languages.
_COPY = "copy|copies|duplicates?|backups?|kopie|kopia|kopya|kopi|copie|c[oó]pia|копия"
_COPY_MARK = re.compile(rf"(?<![^\W\d_])({_COPY})(?![^\W\d_])|的?副本|の?コピー|복사본|\(\d{{1,3}}\)$")
_OLD = re.compile(r"(?<![^\W\d_])(old|bak)(?![^\W\d_])")

# Words that say where a picture came from or which version it is, and nothing of what it shows.
# One that is missing here only makes a file stay.
_DEVICES = """img image images imagen immagine imag dsc dscn dscf dsci dcim dcp cimg pict pic pics picture
    pictures photo photos foto fotos bild bilder pxl mvimg vid video videos movie movies mvi gopr gopro dji
    sam sdc pano burst portrait night hdr live hevc cam camera roll phone iphone ipad android apple canon
    nikon sony scan scans scanned screenshot screenshots screen shot snapshot capture file files media clip"""
_SENDERS = """whatsapp telegram signal messenger viber snapchat wechat mmexport line instagram facebook chat
    message received sent shared share mail email attachment download downloads downloaded upload uploads
    browser saver saved takeout google icloud dropbox onedrive cloud unnamed untitled unknown"""
_VERSIONS = """dup dupe twin same identical other another extra spare bak old older new newer final temp tmp
    version edit edited export exported exports import imported converted resaved resized resize scaled
    reduced shrunk compressed recompressed optimized optimised stripped small smaller medium large larger big
    half tiny mini min low high res lowres hires quality size fullsize thumb thumbnail preview web render
    jpg jpeg png webp heic heif avif tif tiff gif bmp jxl raw mov srgb rgb"""
_PLACES = """desktop documents home users laptop computer drive disk card usb nas archive album albums library
    folder inbox misc stuff unsorted sorted recovered restored"""
_FILLERS = """the and from for von one two three four first second third
    at of in on to by my de am pm no wa fb ig mp hd hq lq hi lo sm md lg xl xs"""
_ORIGINAL = frozenset(["original", "originals", "orig", "master", "source", "full"])
_UNTELLING = frozenset(f"{_DEVICES} {_SENDERS} {_VERSIONS} {_PLACES}".split()) | _ORIGINAL
_SILENT = _UNTELLING | frozenset(_FILLERS.split())

_SERIAL = re.compile(  # hashes, UUIDs, and the random letters and digits of web sites
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![a-z0-9])((?=[a-f]*\d)[0-9a-f]{6,}|([a-z]*\d+[a-z]+){3,}\d*)"
    r"(?![a-z0-9])|\([^()]*conflicted copy[^()]*\)|sync-conflict-[\w-]*"
)
_WORD = re.compile(r"[a-z]{3,}(?![^\W\d_])|(?<![^\W_])[a-z]{2}(?![^\W_])|[^\W\d_]*[^\W\d_a-z][^\W\d_]*")
_NUMBER = re.compile(r"(?<![\dx])\d{3,}(?![\dxwp])")  # but no size, such as 800x600, 640w or 1080p
_DIGITS = re.compile(r"\d+")
_SIZE = re.compile(r"\d+x\d+|\d+[wpx](?![a-z])|(?<![a-z])[qv]\d+")
_TIMESTAMP = re.compile(r"(1[2-9]|20)\d{6,}")  # a date, or seconds since 1970
_CODE = re.compile(r"([a-z]{1,3})[-_]?\d{3,}")
_CASE = re.compile(r"(\D+)[ #_-](\d{3,7})")
_TOKEN = re.compile(r"[^\W\d_]+")
_PASSING = re.compile(
    r"te?mp|\.?caches?|temporary.*|thumbnails|trash|(recently |to )?delete(d| me)?( items| files)?"
)
_YEAR = re.compile(r"(?<![\w.-])(18|19|20)\d\d(-\d\d){0,2}(?![\w.-])")
_CLOCK = re.compile(r"\d\d?[.:_-]\d\d[.:_-]\d\d\D*\d*\D*$")


def signs_of_a_copy(paths: Sequence[bytes]) -> list[tuple[int, int]]:
    """For each path, whether its name is a copy's and how many of its folders are; the lowest sorts first."""
    stems = [stem_of(path) for path in paths]
    known, signs = set(stems), []
    for path, stem in zip(paths, stems, strict=True):
        extends_another = any(stem[: gap.start()] in known for gap in re.finditer(r"[\W_]", stem))
        signs.append(
            (int(extends_another or bool(_COPY_MARK.search(stem))), copy_marks(os.path.dirname(path)))
        )
    return signs


@lru_cache(maxsize=4096)
def copy_marks(folder: bytes) -> int:
    """How many names in a folder's path are those of a copy or a backup."""
    return sum(bool(_COPY_MARK.search(name) or _OLD.search(name)) for name in folded(folder).split(os.sep))


@lru_cache(maxsize=4096)
def temporary_marks(folder: bytes) -> int:
    """How many names in a folder's path are those of places that get cleared without a second look."""
    return sum(bool(_PASSING.fullmatch(name)) for name in folded(folder).split(os.sep))


def is_temporary(folder: bytes, roots: Container[bytes]) -> bool:
    """By its path below the indexed folder. Whoever indexes a temporary folder by name means to keep it."""
    root = next((above for above in lineage(folder) if above in roots), folder)
    return temporary_marks(folder) > temporary_marks(root)


def folded(text: bytes | str) -> str:
    """In lower case, and with one form of accents."""
    return unicodedata.normalize("NFC", os.fsdecode(text)).lower()


@lru_cache(maxsize=256)
def stem_of(path: bytes) -> str:
    return os.path.splitext(folded(os.path.basename(path)))[0]


@lru_cache(maxsize=256)
def words(text: str) -> frozenset[str]:
    """The words of a folded name that someone may have chosen in order to say something."""
    return frozenset(_WORD.findall(_COPY_MARK.sub(" ", _SERIAL.sub(" ", text)))) - _SILENT


def caption(path: bytes) -> frozenset[str]:
    """What a file's name tells: its words, the numbers that go with them, and a date that someone typed."""
    stem = stem_of(path)
    if said := words(stem):
        return said | frozenset(_NUMBER.findall(_COPY_MARK.sub(" ", _SERIAL.sub(" ", stem))))
    date = _YEAR.search(stem)
    typed = date and not _CLOCK.search(stem, date.end())
    return frozenset([date[0]] if date and typed else [])


def says_more(path: bytes, other: bytes) -> bool:
    """Whether a file's name tells something that the other's name and folder do not."""
    own, others = stem_of(path), stem_of(other)
    beside = os.path.dirname(path) == os.path.dirname(other)
    if beside and _are_variants(own, others):
        return True
    # Where names are numbers, or differ in nothing else, the number tells them apart: a product's, or an age.
    if own != others and _DIGITS.sub("0", own) == _DIGITS.sub("0", others) and not _COPY_MARK.search(own):
        numbered = own.isdigit() and not _TIMESTAMP.fullmatch(own) and beside
        if numbered or (words(own) and _SIZE.sub("", own) != _SIZE.sub("", others)):
            return True
    said = folded(os.path.basename(os.path.dirname(other))) + " " + others
    if caption(path) <= words(said) | set(re.findall(r"\d+", said)) | caption(other):
        return False
    # Beside "x_original", the tag of "x_proof" only names a version.
    base, mark = re.fullmatch(r"(.*?)([a-z]*)", others, re.DOTALL).groups()  # type: ignore[union-attr]
    tag = os.fsdecode(os.path.splitext(os.path.basename(path))[0])[len(base) :]
    return not (base and mark in _ORIGINAL and own.startswith(base) and re.fullmatch(r"[a-z0-9-]+", tag))


def _are_variants(own: str, other: str) -> bool:
    """Whether each of two names has letters of its own, as shirt-S and shirt-XL do, or A1234 and B5678."""
    if not (words(own) or (_CODE.fullmatch(own) and _CODE.fullmatch(other))):
        return False
    ours, theirs = (set(_TOKEN.findall(_COPY_MARK.sub(" ", _SIZE.sub(" ", stem)))) for stem in (own, other))
    return all(one - another - _UNTELLING for one, another in ((ours, theirs), (theirs, ours)))


def are_numbered_cases(first: bytes, second: bytes) -> bool:
    """Whether two folders' names differ only in a number that is no year, as Claim 1041 and Claim 1042 do."""
    ours, theirs = (_CASE.fullmatch(_YEAR.sub("", folded(name))) for name in (first, second))
    return bool(ours and theirs and ours[1] == theirs[1] and words(ours[1]) and ours[2] != theirs[2])


def are_classes(parent: bytes, first: bytes, second: bytes) -> bool:
    """Whether two folders are named like a data set's classes. "Summer trip" is an album, and 05 a month."""
    labels = os.fsdecode(first), os.fsdecode(second)
    if all(re.fullmatch(r"0|[1-9]\d{0,2}", label) for label in labels):
        return not _YEAR.search(folded(os.path.basename(parent)))
    said = [words(folded(label)) for label in labels]
    return all(said) and said[0] != said[1] and all(label.islower() or " " not in label for label in labels)
