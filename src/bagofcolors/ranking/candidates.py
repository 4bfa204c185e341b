"""What the stages of re-ranking share: the query with its means of finding out more, and the short list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bagofcolors.channels.protocol import Query
from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.errors import BocError
from bagofcolors.core.lazy import lazy
from bagofcolors.features import histogram
from bagofcolors.features.description import Description, Features
from bagofcolors.features.preview import encode_preview
from bagofcolors.images.decode import ImageSource, Picture, Region, decode
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.ranking.verdicts import Judgement, judge
from bagofcolors.scoring.inverted import invert
from bagofcolors.scoring.shortlist import Question, Shortlist
from bagofcolors.scoring.votes import vote
from bagofcolors.store.snapshot import RowRef


class Find(NamedTuple):
    """A verdict that took more than the ordinary comparison, and the votes that led to it."""

    verdict: Judgement
    votes: float


Finds = dict[RowRef, Find]


@dataclass(frozen=True, eq=False)
class Inquiry:
    """One picture's search. It remembers what it has read and judged, for a longer short list to use."""

    corpus: Corpus
    query: Query
    image: Description
    ask: Callable[[list[Question]], list[Shortlist]]  # of the rows that may be found
    file_of: Callable[[RowRef], ImageSource | None]  # None unless the file is there, and is as it was indexed
    compare: Callable[[list[Description]], Floats]  # their scores by colour
    judged: dict[RowRef, Judgement] = field(default_factory=dict)
    found: dict[object, Finds] = field(default_factory=dict)  # by the stage that sought them
    _sides: dict[RowRef, Side] = field(default_factory=dict)
    _between: dict[object, Judgement] = field(default_factory=dict)

    @lazy
    def sides(self) -> tuple[Side, Side]:
        """The query as it is, and mirrored."""
        own = cache(self._previewer(self.query.own)) if self.query.own else bytes
        return Side(self.image, make_preview=own), Side(self.image, mirrored=True, make_preview=own)

    def side(self, ref: RowRef) -> Side:
        if ref not in self._sides:
            self._sides[ref] = Side(self.corpus.description(ref), make_preview=self._previewer(ref))
        return self._sides[ref]

    def stored(self, ref: RowRef) -> Description:
        return self.side(ref).image

    def is_query(self, ref: RowRef) -> bool:
        """Whether that row has the query's own pixels, and so knows nothing that the query does not."""
        return np.array_equal(self.stored(ref).grey, self.image.grey)

    def between(self, first: RowRef, second: RowRef) -> Judgement:
        if (key := (first, second)) not in self._between:
            self._between[key] = judge(self.side(first), self.side(second))
        return self._between[key]

    def _previewer(self, ref: RowRef) -> Callable[[], bytes]:
        """It must not refer to the inquiry, or all its pictures would wait for the collector of cycles."""
        return partial(_preview, self.corpus, self.file_of, ref)

    def voter(self, rows: list[Features]) -> Callable[[Features], Floats]:
        """Gives any features' local score for each row, through an inverted file of these rows alone."""
        corpus, voting = self.corpus, self.query.voting
        counts = np.array([len(row.words) for row in rows], np.uint32)
        features = Features(*map(np.concatenate, zip(*rows, strict=True)))
        idf = corpus.idf
        inverted = invert(features, np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), len(idf))
        # The words may come from a damaged file.
        return lambda one: vote(one, idf.take(one.words, mode="clip"), inverted, counts, voting).astype(float)

    def votes(self, queries: list[Features], rows: list[Features]) -> Floats:
        return np.array([*map(self.voter(rows), queries)])

    def read(self, ref: RowRef, area: int, region: Region | None = None) -> Picture | None:
        """An indexed image's real pixels, if they can be had. A search never fails for want of them."""
        return _read(self.corpus, self.file_of(ref), ref, area, region)

    def own_pixels(self, area: int) -> Picture | None:
        """The query's, with at least that area if it has so many."""
        if not self.query.pictures:
            return self.read(self.query.own, area) if self.query.own else None
        try:
            return self.query.pictures.at(area).picture
        except BocError:  # it has gone since it was first read
            return None


def _read(
    corpus: Corpus, source: ImageSource | None, ref: RowRef, area: int, region: Region | None = None
) -> Picture | None:
    if source is None:
        return None
    try:
        picture = decode(source, area, region)
    except BocError:
        return None
    return picture if (picture.width, picture.height) == corpus.snapshot.size(ref) else None


def _preview(corpus: Corpus, file_of: Callable[[RowRef], ImageSource | None], ref: RowRef) -> bytes:
    """For a row of an index that has yet to gain its previews."""
    picture = _read(corpus, file_of(ref), ref, histogram.PIXELS)
    return encode_preview(picture.pixels) if picture else b""


@dataclass(frozen=True, eq=False)
class Candidates:
    """A short list under re-ranking. Each array has a value for each row."""

    refs: list[RowRef]
    keys: Integers  # the start of the content hash, which breaks ties
    color: Floats
    extra: Floats  # the other channels' evidence
    votes: Floats  # zeros until the first stage
    mirrored: Floats  # the votes of the mirrored query
    linked: Floats  # the most votes from one of the leading rows
    verdicts: Mapping[int, Judgement] = field(default_factory=dict)  # by position

    def order(self, scores: Floats) -> Integers:
        return np.lexsort((self.keys, -scores))

    def including(self, finds: Finds, inquiry: Inquiry) -> "Candidates":
        """With these verdicts in place of the earlier ones; a confirmed row is added if it is not listed."""
        if not finds:
            return self
        listed = set(self.refs)
        new = [ref for ref, find in finds.items() if find.verdict.verified and ref not in listed]
        refs, blank, color = self.refs + new, np.zeros(len(new)), self.color
        if new:
            color = np.append(color, inquiry.compare([*map(inquiry.stored, new)]))
        keys = np.frombuffer(b"".join(inquiry.corpus.digest(ref)[:8] for ref in new), np.uint64)
        votes, verdicts = np.append(self.votes, blank), dict(self.verdicts)
        for n, ref in enumerate(refs):
            if find := finds.get(ref):
                verdicts[n] = find.verdict
                votes[n] = max(votes[n], find.votes * find.verdict.verified)
        return replace(
            self,
            refs=refs,
            keys=np.append(self.keys, keys),
            color=color,
            votes=votes,
            mirrored=np.append(self.mirrored, blank),
            linked=np.append(self.linked, blank),
            extra=np.append(self.extra, blank + np.median(self.extra)),  # unknown, so middling
            verdicts=verdicts,
        )


Stage = Callable[[Inquiry, Candidates], Candidates]


def seeking(seek: Callable[[Inquiry], Finds]) -> Stage:
    """The stage that adds what `seek` finds. It seeks once, however often the short list is lengthened."""

    def stage(inquiry: Inquiry, candidates: Candidates) -> Candidates:
        if seek not in inquiry.found:
            inquiry.found[seek] = seek(inquiry)
            inquiry.judged.update({ref: find.verdict for ref, find in inquiry.found[seek].items()})
        return candidates.including(inquiry.found[seek], inquiry)

    return stage
