"""Groups within one index, and repeats between two, as callers see them."""

from collections import defaultdict

from bagofcolors.duplicates.groups import group, is_raw_pair
from bagofcolors.duplicates.links import Collection, find_links
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.results import Group, Item, Kind, Match, Member, Repeat
from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.entries import AnyItem, as_item, distinct
from bagofcolors.store.snapshot import Snapshot
from bagofcolors.threads import Progress


class Inventory:
    """An index's online images, with the entries of each content."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot) -> None:
        by_digest = defaultdict(list)
        for entry in catalog.all_entries():
            if entry.online:
                by_digest[entry.digest].append(entry)
        places = {snapshot.digest(place): place for place in snapshot.refs()}
        self.digests = sorted(by_digest)
        self.entries: list[list[Entry]] = [distinct(by_digest[digest]) for digest in self.digests]
        self.collection = Collection(Corpus(snapshot), [places[digest] for digest in self.digests])

    def item(self, made: type[AnyItem], number: int, entry: Entry, **own: object) -> AnyItem:
        return as_item(made, entry, self.collection.snapshot.snapshot, self.collection.places[number], **own)


def find_groups(ours: Inventory, progress: Progress) -> list[Group]:
    edited = group(ours.collection, ours.entries, find_links(ours.collection, ours.collection, progress))
    grouped = {number for numbers in edited for number in numbers}
    identical = [[n] for n, entries in enumerate(ours.entries) if len(entries) > 1 and n not in grouped]
    groups = [
        Group(
            "edited" if len(numbers) > 1 else "identical",
            tuple(ours.item(Member, number, entry) for number in numbers for entry in ours.entries[number]),
        )
        for numbers in edited + identical
    ]
    return sorted(groups, key=lambda found: _name(found.members[0]))


def find_repeats(ours: Inventory, theirs: Inventory, progress: Progress) -> list[Repeat]:
    numbers = {digest: number for number, digest in enumerate(theirs.digests)}
    twins: dict[int, dict[int, Kind]] = defaultdict(dict)
    for number, digest in enumerate(ours.digests):
        if digest in numbers:
            twins[number][numbers[digest]] = "identical"
    for link in find_links(ours.collection, theirs.collection, progress):
        twins[link.first].setdefault(link.second, "edited")
    repeats = []
    for number, others in twins.items():
        for entry in ours.entries[number]:
            matches = [
                theirs.item(Match, other, twin, kind=kind)
                for other, kind in others.items()
                for twin in theirs.entries[other]
                if not is_raw_pair(
                    ours.collection.image(number), [entry], theirs.collection.image(other), [twin]
                )
            ]
            matches.sort(key=lambda match: (match.kind != "identical", _name(match)))
            if matches:
                repeats.append(ours.item(Repeat, number, entry, matches=tuple(matches)))
    return sorted(repeats, key=_name)


def _name(item: Item) -> tuple[str, str]:
    return item.path or "", str(item.id)
