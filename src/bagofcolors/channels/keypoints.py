"""What all channels of local features share. A layer holds them by image, and if large also by word."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from bagofcolors.channels.protocol import Channel
from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Features
from bagofcolors.scoring.inverted import TAIL, InvertedFile, invert, list_starts, scatter
from bagofcolors.scoring.probe import Probe, Table
from bagofcolors.scoring.votes import in_reading_order, vote
from bagofcolors.store.layer import Append, Layer, LayerWriter, Packed, Sources, chunks, rowwise_layout
from bagofcolors.store.snapshot import RowRef, Snapshot

CHANCE = 0.003  # about half the local score of an unrelated photo
FEATURE_ARRAYS = Features._fields
LIST_ARRAYS = "lists.starts", "lists.signatures", "lists.owners"
CHUNK_POSTINGS = 1 << 21
POSTINGS_PER_WORD = 4  # below this, a layer stores no inverted file
PRIOR_IMAGES = 300  # the model's word frequencies count as this many images, which steadies a small index


class KeypointChannel(Channel):
    """What re-ranking may ask of any channel that holds local features."""

    finer: ClassVar[bool] = False  # it sees more detail than a `Description` has, in large pictures alone

    @property
    def scale_shift(self) -> int:
        """What its scales are packed with."""
        return 0

    def pack(self, images: Sequence[Features]) -> Packed:
        return pack_features(images, self.model.settings.words)

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        merge_features(sources, writing)

    def stored(self, snapshot: Snapshot, ref: RowRef) -> Features:
        """None at all for an image that lacks the channel."""
        found = snapshot.find(self.name, ref)
        return features_of(found[0], found[1], found[1] + 1) if found else Features.empty()

    def is_empty(self, snapshot: Snapshot) -> bool:
        layers = (part.segment.layers.get(self.name, ()) for part in snapshot.parts.values())
        return not any(len(layer.arrays["words"]) for own in layers for layer in own)

    def idf(self, snapshot: Snapshot) -> Floats:
        """Each word's, over the live contents, however they are split into segments."""
        return snapshot.derived(_word_idf, self.name)

    def probe(self, features: Features, snapshot: Snapshot, voting: Voting) -> Probe:
        features = in_reading_order(features)
        idf = self.idf(snapshot).take(features.words, mode="clip")  # the words may come from a damaged file
        return LocalProbe(features, idf, voting, self.name)


def first_pass(voting: Voting) -> Voting:
    """For picking the short list, which is then scored in full.

    The last four bits of Hamming distance let in seven eighths of the matches, and the weakest.
    """
    return replace(voting, hamming=voting.hamming - 4) if 16 < voting.hamming < 64 else voting


@dataclass(frozen=True)
class LocalProbe(Probe):
    """Keypoints that vote through the inverted file of any channel that holds local features."""

    features: Features
    idf: Floats  # of each feature's word
    voting: Voting
    channel: str = field()
    reranked = True

    def score_table(self, table: Table) -> Floats:
        inverted, counts = inverted_file(table.layer), table.layer.arrays["counts"]
        return vote(self.features, self.idf, inverted, counts, self.voting)

    def evidence(self, scores: Floats) -> Floats:
        return np.asarray(np.log1p(scores / CHANCE))


def pack_features(images: Sequence[Features], words: int) -> Packed:
    """Each image's are sorted by word."""
    counts = np.array([len(image.words) for image in images], np.uint32)
    columns = map(np.concatenate, zip(*images, strict=True))
    return Packed({"counts": counts, **dict(zip(FEATURE_ARRAYS, columns, strict=True))}, {"words": words})


def features_of(layer: Layer, first_row: int = 0, end_row: int = -1) -> Features:
    """Of consecutive rows."""
    starts, arrays = layer.derived(_row_starts), layer.arrays
    rows = slice(starts[first_row], starts[end_row])
    return Features(arrays["words"][rows], arrays["signatures"][rows], arrays["places"][rows])


def inverted_file(layer: Layer) -> InvertedFile:
    """A small layer stores none: its table of words would outweigh it, and building takes moments."""
    return layer.derived(_inverted)


def merge_features(sources: Sources, writing: LayerWriter) -> None:
    first = sources[0][0]
    words: int = first.meta["words"]
    postings = sum(int(layer.arrays["counts"][kept].sum()) for layer, kept in sources)
    layout = rowwise_layout(sources, ["counts"])
    layout |= {name: (first.arrays[name].dtype, (postings,)) for name in FEATURE_ARRAYS}
    if with_lists := postings >= POSTINGS_PER_WORD * words:
        forms = ("u4", (words + 1,)), ("u8", (postings + TAIL,)), ("u4", (postings,))
        layout |= dict(zip(LIST_ARRAYS, forms, strict=True))
    word_counts = np.zeros(words, np.int64)
    with writing({"words": words}, layout) as append:
        for layer, kept, _ in chunks(sources):
            packed = pack_features([features_of(layer, row, row + 1) for row in kept], words)
            word_counts += np.bincount(packed.arrays["words"], minlength=words)
            for name, values in packed.arrays.items():
                append(name, values)
        if with_lists:
            _write_lists(sources, word_counts, append)


def _write_lists(sources: Sources, word_counts: Integers, append: Append) -> None:
    """A counting sort by word, in as many passes over the sources as it takes to fit in memory."""
    starts = list_starts(word_counts).astype(np.int64)
    append(LIST_ARRAYS[0], starts)
    low = 0
    while low < len(word_counts):
        high = max(low + 1, int(np.searchsorted(starts, starts[low] + CHUNK_POSTINGS, "right")) - 1)
        cursors, count = starts[low:high] - starts[low], starts[high] - starts[low]
        signatures, owners = np.empty(count, np.uint64), np.empty(count, np.uint32)
        for layer, rows, new_rows in chunks(sources):
            features, row_starts = features_of(layer), layer.derived(_row_starts)
            scatter(features, row_starts, rows, new_rows, low, cursors, signatures, owners)
        append(LIST_ARRAYS[1], signatures)
        append(LIST_ARRAYS[2], owners)
        low = high


def _row_starts(layer: Layer) -> Integers:
    return np.concatenate([[0], np.cumsum(layer.arrays["counts"], dtype=np.int64)])


def _inverted(layer: Layer) -> InvertedFile:
    if LIST_ARRAYS[0] in layer.arrays:
        return InvertedFile(*(layer.arrays[name] for name in LIST_ARRAYS))
    return invert(features_of(layer), layer.derived(_row_starts), layer.meta["words"])


def _word_idf(snapshot: Snapshot, channel: str) -> Floats:
    settings = snapshot.model.settings
    counts = np.zeros(settings.words, np.int64)
    for part in snapshot.parts.values():
        for layer in part.segment.layers.get(channel, ()):
            starts = inverted_file(layer).starts
            counts += np.subtract(starts[1:], starts[:-1], dtype=np.int64)
            for row in np.flatnonzero(~part.allowed[layer.rows]).tolist():
                np.subtract.at(counts, features_of(layer, row, row + 1).words % settings.words, 1)
    expected = snapshot.model.arrays["word_shares"].repeat(2) * (PRIOR_IMAGES * settings.keypoints)
    smoothed = counts.clip(0) + expected
    return np.asarray(np.log1p(smoothed.sum() / smoothed / settings.keypoints), np.float32)
