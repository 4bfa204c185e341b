"""Groups within one index, and repeats between two, as callers see them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from bagofcolors.core.results import Decision, Group, Item, Kind, Match, Member, Relation, Repeat
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates import choosing
from bagofcolors.duplicates.checking import PATIENCE, clusters, stands
from bagofcolors.duplicates.collection import Collection, File
from bagofcolors.duplicates.confirming import Confirmer, Family
from bagofcolors.duplicates.groups import are_two_moments, is_raw_pair
from bagofcolors.duplicates.links import Link, find_links, kept_links
from bagofcolors.duplicates.names import signs_of_a_copy
from bagofcolors.duplicates.referee import Referee, Run
from bagofcolors.duplicates.verdict import Verdict
from bagofcolors.files.companions import Companions
from bagofcolors.files.identity import is_one_file
from bagofcolors.store.catalog import Entry

NO_COPY = "It is another picture."


def find_groups(ours: Collection, run: Run, progress: Progress) -> list[Group]:
    return _groups(ours, find_families(ours, run, progress))


def find_families(ours: Collection, run: Run, progress: Progress) -> list[Family]:
    def confirm(links: list[Link]) -> list[Family]:
        return list(Confirmer(ours, run).families(links))

    linked = clusters(ours, kept_links(ours, run.cache, progress), run, progress)
    return [family for found in run.map(confirm, linked, progress) for family in found]


def find_identical(ours: Collection) -> list[Group]:
    return _groups(ours, [])


def find_repeats(ours: Collection, theirs: Collection, run: Run, progress: Progress) -> list[Repeat]:
    numbers = {digest: number for number, digest in enumerate(theirs.digests)}
    linked: dict[int, list[Link]] = defaultdict(list)
    for link in find_links(ours, theirs, progress):
        if ours.digests[link.first] != theirs.digests[link.second]:
            linked[link.first].append(link)

    def confirm(number: int) -> list[Repeat]:
        referee, patience = Referee(run), PATIENCE
        copies: dict[int, Verdict | None] = {}
        for link in sorted(linked[number], key=lambda link: (link.distance, link.second)):
            files = ours.file(number), theirs.file(link.second)
            if are_two_moments(ours.image(number), theirs.image(link.second)) or (
                all(files) and not patience
            ):
                continue
            verdict = referee.verdict(*files, link.transform)
            if stands(link, verdict):
                copies[link.second] = verdict
            elif verdict:
                patience -= 1
        repeats = []
        for entry in ours.entries[number]:
            matches = sorted(
                _matches(ours, number, entry, theirs, numbers.get(entry.digest), copies), key=_match_order
            )
            repeats += [ours.item(Repeat, number, entry, matches=tuple(matches))] if matches else []
        return repeats

    wanted = [number for number, digest in enumerate(ours.digests) if digest in numbers or number in linked]
    return sorted((repeat for found in run.map(confirm, wanted, progress) for repeat in found), key=name_of)


def name_of(item: Item) -> tuple[str, str]:
    return item.path or "", str(item.id)


def _matches(
    ours: Collection,
    number: int,
    entry: Entry,
    theirs: Collection,
    same: int | None,
    copies: dict[int, Verdict | None],
) -> Iterator[Match]:
    readable = ours.file_of(number, entry) is not None
    for other, verdict in [*([] if same is None else [(same, None)]), *copies.items()]:
        for twin in theirs.entries[other]:
            checked = readable and theirs.file_of(other, twin) is not None
            if other == same:
                yield theirs.item(Match, other, twin, kind="identical", relation="identical", checked=checked)
            elif not is_raw_pair(ours.image(number), [entry], theirs.image(other), [twin]):
                own = {"relation": _relation(verdict), "checked": checked and verdict is not None}
                yield theirs.item(Match, other, twin, kind="edited", **own)


def _match_order(match: Match) -> tuple[object, ...]:
    return match.kind != "identical", name_of(match)


def _groups(ours: Collection, families: list[Family]) -> list[Group]:
    """The families, and the identical files that are in none."""
    grouped = {
        number for first, _, copies in families for number in (first, *(copy.number for copy in copies))
    }
    twins = [
        Family(n, "", []) for n, entries in enumerate(ours.entries) if len(entries) > 1 and n not in grouped
    ]
    companions = Companions()
    groups = (_group(ours, family, companions) for family in families + twins)
    return sorted((group for group in groups if len(group.members) > 1), key=lambda g: name_of(g.members[0]))


def find_decisions(ours: Collection) -> list[Decision]:
    found = (
        ours.item(Decision, number, entry, choice=choice)
        for number, entries in enumerate(ours.entries)
        for entry in entries
        if (choice := ours.choices.choice(entry))
    )
    return sorted(found, key=name_of)


def find_marked(ours: Collection, groups: Sequence[Group]) -> list[Group]:
    """A pair for each file that was marked as spare, and is not removable in one of these groups."""
    going = {member.path for group in groups for member in group.members if member.removable}
    numbers = {digest: number for number, digest in enumerate(ours.digests)}
    pairs = []
    for digest, other in sorted(ours.choices.yields):
        if digest in numbers and other in numbers:
            number, first = numbers[digest], numbers[other]
            best = ours.item(Member, first, ours.twins(first)[0])
            for entry in ours.entries[number]:
                member = as_member(ours, number, entry, first, "similar", False, NO_COPY)
                stays = best.path not in going and ours.choices.choice(ours.twins(first)[0]) != "spare"
                if member.removable and stays and member.path not in going:
                    going.add(member.path)
                    pairs.append(as_group("similar", [best, member], choosing.CHOSEN))
    return pairs


def as_group(kind: Kind, members: Sequence[Member], why: str) -> Group:
    return Group(kind, tuple(members), why, sum(member.bytes for member in members if member.removable))


def as_member(
    ours: Collection,
    number: int,
    entry: Entry,
    first: int,
    relation: Relation,
    compared: bool,
    loss: str | None,
    companions: Companions | None = None,
) -> Member:
    best = ours.twins(first)[0]
    file, kept, choice = (
        ours.file_of(number, entry),
        ours.file_of(first, best),
        ours.choices.choice(entry, best),
    )
    member = partial(ours.item, Member, number, entry, relation=relation, choice=choice)
    if not (file and kept):
        return member()
    if choice == "spare" and not is_one_file(file.path, file.found, kept.path, kept.found):
        return member(checked=compared, removable=True)
    if not compared or relation not in ("identical", "resaved"):
        return member(checked=compared)
    note = loss or _tie(ours, entry, file, best, kept) or (companions or Companions()).why_kept(file.path)
    return member(checked=True, removable=not note, note=note or "")


def _group(ours: Collection, family: Family, companions: Companions) -> Group:
    best, *twins = ours.twins(family.first)
    if ours.choices.parts(best.digest, best.digest):
        twins = []
    checked, first = ours.file_of(family.first, best) is not None, family.first
    members = [ours.item(Member, first, best, checked=checked, choice=ours.choices.choice(best))]
    members += [as_member(ours, first, e, first, "identical", True, None, companions) for e in twins]
    for number, verdict, loss in family.copies:
        members += [
            as_member(ours, number, e, first, _relation(verdict), verdict is not None, loss, companions)
            for e in ours.twins(number)
        ]
    why = family.why or _why_this_twin(ours, best, twins)
    return as_group("edited" if family.copies else "identical", members, why)


def _tie(ours: Collection, entry: Entry, file: File, best: Entry, kept: File) -> str | None:
    """A sentence on what keeps a file whose content is spare."""
    if ours.choices.choice(entry) in ("keep", "not_copy"):
        return choosing.CHOSEN
    if is_one_file(file.path, file.found, kept.path, kept.found):
        return "It and the first are two names of one file."
    if ours.has_other_names(entry) or file.found.link:
        return "It is a link, or has links that lead to it."
    if not set(entry.metadata) <= set(best.metadata):
        return "It has fields in the index that the first lacks."
    return None


def _why_this_twin(ours: Collection, best: Entry, twins: Sequence[Entry]) -> str:
    if ours.choices.choice(best) == "keep":
        return choosing.CHOSEN
    if any(ours.preference(twin) > ours.preference(best) for twin in twins):
        return choosing.PREFERRED
    signs = signs_of_a_copy([entry.path or b"" for entry in (best, *twins)])
    return choosing.NAMED if signs[0] < max(signs) else choosing.FIRST


def _relation(verdict: Verdict | None) -> Relation:
    """Of side 1 to side 0. What has not been compared may be any kind of copy, and so counts as an edit."""
    if verdict and verdict.kinship == "resaved":
        return "resaved"
    return "cropped" if verdict and verdict.kinship == "cropped" and verdict.leads["whole"] == 0 else "edited"
