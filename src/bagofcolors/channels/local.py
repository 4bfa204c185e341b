"""Local features: SIFT keypoints, each with a visual word and 64 bits of shape and colour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bagofcolors.channels import keypoints
from bagofcolors.channels.protocol import Channel, Query
from bagofcolors.core.arrays import Floats
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import Voting
from bagofcolors.core.threads import Progress
from bagofcolors.features import extraction
from bagofcolors.features.description import Features
from bagofcolors.features.model import Model
from bagofcolors.scoring.probe import Probe, Table
from bagofcolors.scoring.votes import in_reading_order, vote
from bagofcolors.store.layer import LayerWriter, Packed, Sources
from bagofcolors.store.snapshot import Snapshot

CHANCE = 0.003  # about half the local score of an unrelated photo
MIRRORED_ROWS = 800  # of the query's best features; a mirrored picture is a copy, and needs few


class LocalChannel(Channel):
    name = "local"
    method = "local"
    lack = "is colour-only; use --method color, or add keypoints with `boc index --features all`"

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        if not model.settings.words:
            raise UsageError("That model has no vocabulary; use it with --features color.")
        return super().prepare(model, choice, progress)

    @property
    def area(self) -> int:
        return self.model.settings.area

    def extract(self, image: extraction.Prepared) -> Features:
        return extraction.find_features(image, self.model)

    def pack(self, images: Sequence[Features]) -> Packed:
        return keypoints.pack_features(images, self.model.settings.words)

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        keypoints.merge_features(sources, writing)

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        if not query.description or not query.asks(self):
            return []
        features = query.description.features
        if query.method == self.method:
            return [LocalProbe.of(features, snapshot, query.voting)]
        mirrored = features.take(np.s_[:MIRRORED_ROWS]).mirrored()
        return [LocalProbe.of(side, snapshot, first_pass(query.voting)) for side in (features, mirrored)]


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
    channel: str = LocalChannel.name
    reranked = True

    @classmethod
    def of(
        cls, features: Features, snapshot: Snapshot, voting: Voting, channel: str = LocalChannel.name
    ) -> Self:
        features = in_reading_order(features)
        # The words may come from a damaged file.
        return cls(
            features, keypoints.word_idf(snapshot, channel).take(features.words, mode="clip"), voting, channel
        )

    def score_table(self, table: Table) -> Floats:
        inverted, counts = keypoints.inverted_file(table.layer), table.layer.arrays["counts"]
        return vote(self.features, self.idf, inverted, counts, self.voting)

    def evidence(self, scores: Floats) -> Floats:
        return np.asarray(np.log1p(scores / CHANCE))
