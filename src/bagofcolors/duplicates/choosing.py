"""Which of two copies the other was made from, and what would be lost with the other."""

from typing import NamedTuple

from bagofcolors.duplicates.collection import File
from bagofcolors.duplicates.framing import Framing
from bagofcolors.duplicates.names import signs_of_a_copy
from bagofcolors.duplicates.proposals import is_tiny
from bagofcolors.duplicates.verdict import Lead, Verdict
from bagofcolors.features.description import Description
from bagofcolors.images.inventory import Contents

CHOSEN = "You chose to keep it."
PREFERRED = "It is in a preferred folder, and holds the same as its copies."
NAMED = "It holds the same as its copies, and its name is not that of a copy."
FIRST = "It holds the same as its copies, and comes first by name."
UNCHECKED = "By the index alone it is the largest whole copy; the files could not be compared."


class Rival(NamedTuple):
    image: Description
    file: File
    contents: Contents
    preference: int  # see `Collection.preference`


def better(rivals: tuple[Rival, Rival], verdict: Verdict, role: Framing | None) -> tuple[int, str]:
    """The side that should lead, and a sentence on why. `role` is what the first is to the second."""
    names = signs_of_a_copy([rival.file.path for rival in rivals])
    equal = not any(loss(rivals, verdict, side) for side in (0, 1))
    edited = verdict.kinship != "resaved"

    def merits(side: int) -> list[tuple[float | tuple[int, ...], str]]:
        """The weightiest first."""
        (image, file, contents, preference), other = rivals[side], rivals[1 - side].contents
        own_role = role and (role.reversed() if side else role)

        def has(lead: Lead) -> bool:
            return verdict.leads.get(lead) == side

        # A camera's own file with a thing that its twin lacks was not stamped: the twin was retouched.
        retouched = file.size == rivals[1 - side].file.size and other.camera and not contents.camera
        return [
            (not is_tiny(image), "It is the largest copy."),
            (has("unstamped") and not retouched, "It has nothing stamped on it."),
            (has("unframed"), "It is the picture itself, with nothing added around it."),
            (has("whole"), "It shows the whole picture."),
            (not edited or own_role is not Framing.CROP, "It shows the whole picture."),
            (image.raw, "It is the camera's RAW file."),
            (not edited or own_role is not Framing.PADDED, "It has nothing added around it."),
            (has("color"), "It has the picture's colours."),
            (has("transparency"), "It has the picture's transparency."),
            (equal and -preference, PREFERRED),
            (
                contents.shot_size == other.shot_size == sorted(file.size),
                "It has the size that the camera recorded.",
            ),
            (has("detail"), "It has the most real detail."),
            (bool(contents.camera) + bool(image.captured), "It has the camera's metadata."),
            (has("source"), "Its copies show signs of having been resized or saved again from it."),
            (contents.deep + contents.wide, "It has the deepest or widest colours."),
            (not edited and contents.extras.keys() > other.extras.keys(), "It has the most metadata."),
            (image.width * image.height, "It has the most pixels."),
            (tuple(-sign for sign in names[side]), "Its name is not that of a copy."),
            (edited and -file.found.modified, "It is the oldest file."),
            (not equal and contents.lossless, "It is stored without loss."),
            (
                -file.found.size if equal else file.found.size,
                "It is the smallest." if equal else "It has most data.",
            ),
        ]

    for (ours, why), (theirs, _) in zip(merits(0), merits(1), strict=True):
        if ours != theirs:
            return int(theirs > ours), why  # type: ignore[operator]
    return int(rivals[1].file.path < rivals[0].file.path), FIRST


def loss(rivals: tuple[Rival, Rival], verdict: Verdict, side: int) -> str | None:
    """A sentence on what only that side has; None if it has nothing of its own."""
    spare, kept = rivals[side], rivals[1 - side]
    if verdict.kinship != "resaved":
        return "It is an edit."
    if spare.image.raw or kept.image.raw:
        return "A RAW file and a picture developed from it cannot stand in for each other."
    if spare.image.width > kept.image.width or spare.image.height > kept.image.height:
        return "It has more pixels than the first."
    if spare.contents.deep:
        return "It has more than 8 bits a channel, which the comparison cannot see."
    if spare.contents.wide and not kept.contents.wide:
        return "It has a wider range of colours than the first."
    if own := sorted(name for key, name in spare.contents.extras.items() if key not in kept.contents.extras):
        return (
            f"It has {own[0]}{' and more' if len(own) > 1 else ''}, which the first lacks or has otherwise."
        )
    return None if side in verdict.spare else "It may have detail that the first lacks."
