"""Whether anything is lost without a copy. Each yes needs evidence, and what is not known is a no."""

from bagofcolors.duplicates.evidence import ContentEvidence, Evidence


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
    if content is None or content.kinship is None or content.losses is None:
        return "It could not be compared with the first."
    if content.kinship != "resaved":
        return "It is an edit."
    return next(iter(content.losses), None)
