"""The groups of copies within one index, and what people have decided about them."""

from collections.abc import Sequence
from dataclasses import replace

from bagofcolors.core.results import Decision, Group
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import CHOSEN, Collection
from bagofcolors.duplicates.comparisons import Run
from bagofcolors.duplicates.evidence import SAME_BYTES
from bagofcolors.duplicates.families import Family, find_families
from bagofcolors.duplicates.links import kept_links
from bagofcolors.duplicates.members import as_group, as_member, first_member, name_of, other_members
from bagofcolors.duplicates.moments import unite_corrected_times
from bagofcolors.duplicates.videos import VideoFamily, video_families

UNHEARD = "Its sound was not compared."
NOTHING_TELLS = "Nothing tells which came first."


def find_groups(ours: Collection, run: Run, progress: Progress) -> list[Group]:
    return _groups(ours, [*families_of(ours, run, progress), *video_families(ours, run, progress)])


def families_of(ours: Collection, run: Run, progress: Progress) -> list[Family]:
    links = kept_links(ours, run, progress)
    unite_corrected_times(ours, links, run, progress)
    return find_families(ours, links, run, progress)


def find_identical(ours: Collection) -> list[Group]:
    return _groups(ours, [])


def find_decisions(ours: Collection) -> list[Decision]:
    entries = (entry for twins in ours.entries for entry in twins)
    found = (
        ours.item(Decision, one, choice=choice) for one in entries if (choice := ours.choices.choice(one))
    )
    return sorted(found, key=name_of)


def find_marked(ours: Collection, groups: Sequence[Group]) -> list[Group]:
    """A pair for each file that was marked as spare, and is not removable in one of these groups."""
    going = {member.path for group in groups for member in group.members if member.removable}
    pairs = []
    for digests in sorted(ours.choices.yields):
        if set(digests) <= ours.numbers.keys():
            number, other = map(ours.numbers.__getitem__, digests)
            best = ours.twins(other)[0]
            first = first_member(ours, best)
            if first.choice == "spare" or first.path in going:
                continue
            for entry in ours.entries[number]:
                member = as_member(ours, entry, best, "similar", None)
                if member.removable and member.path not in going:
                    going.add(member.path)
                    pairs.append(as_group("similar", [first, member], CHOSEN))
    return pairs


def _groups(ours: Collection, families: Sequence[Family | VideoFamily]) -> list[Group]:
    """The families, and the identical files that are in none."""
    grouped = {number for one in families for number in (one.first, *(copy.number for copy in one.copies))}
    twins = (n for n, entries in enumerate(ours.entries) if len(entries) > 1 and n not in grouped)
    groups = (_group(ours, family) for family in (*families, *(Family(n, "", []) for n in twins)))
    return sorted((group for group in groups if len(group.members) > 1), key=lambda g: name_of(g.members[0]))


def _group(ours: Collection, family: Family | VideoFamily) -> Group:
    best, *twins = ours.twins(family.first)
    members = [first_member(ours, best), *other_members(ours, twins, best, "identical", SAME_BYTES)]
    for copy in family.copies:
        members += other_members(ours, ours.twins(copy.number), best, copy.relation, copy.content)
    if isinstance(family, VideoFamily):
        members[1 + len(twins) :] = [
            replace(one, note=UNHEARD * bool(one.note)) for one in members[1 + len(twins) :]
        ]
    among_twins = ours.why_foremost(family.first) if twins else ""
    if not family.copies:
        return as_group("identical", members, among_twins)
    why = family.why or NOTHING_TELLS
    if among_twins not in ("", why):
        why = f"{why} Of its identical files: {among_twins[0].lower()}{among_twins[1:]}"
    return as_group("edited", members, why)
