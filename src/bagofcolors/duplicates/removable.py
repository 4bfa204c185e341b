"""Whether anything is lost without a copy. Each yes needs evidence, and what is not known is a no."""

from bagofcolors.duplicates.evidence import ContentEvidence, Evidence, Traces

MOST_EXCESS = 1.1  # copies by the usual programs stay under 1, and a speck of dust reaches 2
MOST_SMOOTHING = 3.3  # standard deviations, in the worst of all regions
MOST_RESIZING_ERROR = 1.0  # levels
RESIZING = 0.7, 1.08  # the sharpening of the softest usual filter, and of the sharpest


def why_kept(evidence: Evidence) -> str | None:
    """None if the copy is removable, or else a sentence on why it stays."""
    if evidence.choice in ("keep", "not_copy"):
        return "You chose to keep it."
    if evidence.choice is None:
        return "Your choices could not be read."
    if evidence.present is not True:
        return "It or the first is missing, unreadable or changed since it was indexed."
    if evidence.one_file is not False:
        return "It and the first may be two names of one file."
    if evidence.choice == "spare":
        return None
    if loss := content_loss(evidence.content):
        return loss
    if evidence.linked is not False:
        return "It is a link, or has links that lead to it."
    if evidence.own_fields is not False:
        return "It has fields in the index that the first lacks."
    if evidence.ties is None:
        return "What refers to it could not be searched for."
    return next(iter(evidence.ties), None)


def content_loss(content: ContentEvidence | None) -> str | None:
    """None if the kept file holds all that the copy does, or else a sentence on what it may not."""
    if content is not None and content.same_bytes is True:
        return None
    if content is None or content.kinship is None:
        return "It could not be compared with the first."
    if content.kinship != "resaved":
        return "It is another picture." if content.kinship == "different" else "It is an edit."
    if content.raw is not False:
        return "A RAW file and a picture developed from it cannot stand in for each other."
    if content.kept_whole is not True:
        return "The first is damaged, or could not be read to its end."
    if content.holdings is None:
        return "What it holds besides its pixels could not be read."
    if content.holdings:
        more = " and more" if len(content.holdings) > 1 else ""
        return f"It has {content.holdings[0]}{more}, which the first lacks or has otherwise."
    if content.larger is not False:
        return "It has more pixels than the first."
    if content.same_pixels is True:
        return None
    if content.lossless is not False and not _is_plain_resizing(content.traces):
        return "It is stored without loss, and the first cannot give its pixels back."
    if loss := pixel_loss(content.traces):
        return loss
    return None if content.derived is True else "Nothing shows that it was made from the first."


def pixel_loss(traces: Traces | None) -> str | None:
    """None if resizing the kept picture and saving it as the copy was saved would give the copy again."""
    if traces is None or traces.excess is None or traces.smoothing is None or traces.sharpening is None:
        return "Its format or its size does not let retouching be told from compression."
    if not traces.excess <= MOST_EXCESS:
        return "It differs from the first by more than its compression explains, so it may be retouched."
    if not traces.smoothing <= MOST_SMOOTHING:
        return "It is smoother than its compression explains, so it may be retouched."
    if not RESIZING[0] <= traces.sharpening <= RESIZING[1]:
        return "It is sharper or softer than resizing the first would make it."
    return None


def _is_plain_resizing(traces: Traces | None) -> bool:
    return (
        traces is not None
        and traces.resizing_error is not None
        and traces.resizing_error <= MOST_RESIZING_ERROR
    )
