"""A group's members as callers see them: the evidence on each is gathered here, and `removable` decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bagofcolors.core.results import Group, Item, Kind, Member, Relation
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.evidence import SAME_BYTES, ContentEvidence, Evidence
from bagofcolors.duplicates.removable import why_kept
from bagofcolors.files.identity import is_one_file
from bagofcolors.store.catalog import Entry


def as_group(kind: Kind, members: Sequence[Member], why: str) -> Group:
    return Group(kind, tuple(members), why, sum(member.bytes for member in members if member.removable))


def name_of(item: Item) -> tuple[str, str]:
    return item.path or "", str(item.id)


def first_member(ours: Collection, best: Entry) -> Member:
    return ours.item(Member, best, checked=ours.file_at(best) is not None, choice=ours.choices.choice(best))


def other_members(
    ours: Collection, twins: Sequence[Entry], best: Entry, relation: Relation, content: ContentEvidence | None
) -> Iterator[Member]:
    """Of entries with one content. If the foremost must stay, the rest may still give way to it."""
    staying = None
    for entry in twins:
        member = as_member(ours, entry, best, relation, content)
        if staying and not member.removable:
            beside_twin = as_member(ours, entry, staying, relation, SAME_BYTES)
            member = replace(beside_twin, checked=member.checked) if beside_twin.removable else member
        if not (staying or member.removable):
            staying = entry
        yield member


def as_member(
    ours: Collection, entry: Entry, kept: Entry, relation: Relation, content: ContentEvidence | None
) -> Member:
    """`content` compares it with the `kept` one; None if they could not be compared."""
    evidence = gather(ours, entry, kept, content)
    reason = why_kept(evidence)
    return ours.item(
        Member,
        entry,
        relation=relation,
        checked=bool(evidence.present and content),
        removable=reason is None,
        note=reason if reason and relation in ("identical", "resaved") else "",
        choice=ours.choices.choice(entry, kept),
        held_by=None if reason else ours.item(Item, kept).path,
    )


def gather(ours: Collection, entry: Entry, kept: Entry, content: ContentEvidence | None) -> Evidence:
    file, keeper = ours.file_at(entry), ours.file_at(kept)
    evidence = Evidence(content=content, present=False, choice=ours.choices.choice(entry, kept) or "none")
    if not (file and keeper):
        return evidence
    evidence = replace(
        evidence,
        present=True,
        one_file=is_one_file(file.path, file.found, keeper.path, keeper.found),
        linked=ours.has_other_names(entry) or file.found.link,
        own_fields=not set(entry.metadata) <= set(kept.metadata),
    )
    if why_kept(replace(evidence, ties=())):  # then the search around it is spared
        return evidence
    return replace(evidence, ties=ours.places.ties(file.path, keeper.path))
