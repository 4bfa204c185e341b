"""What a picture shows: a neural network's vector, which words and other pictures are compared with."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagofcolors.channels.protocol import Channel, Query
from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.core.errors import MissingExtraError, UsageError
from bagofcolors.core.threads import Progress
from bagofcolors.features.extraction import Prepared
from bagofcolors.features.model import Model
from bagofcolors.scoring.probe import Probe, Table
from bagofcolors.semantic import cache, encoder
from bagofcolors.semantic.architecture import read_architecture
from bagofcolors.semantic.codes import Codes, cosines, decode, encode, rotated
from bagofcolors.semantic.kinds import toward_its_kind
from bagofcolors.semantic.source import ModelError, ModelSource
from bagofcolors.store.layer import Packed
from bagofcolors.store.snapshot import RowRef, Snapshot

# Nats for each unit of cosine. Chosen with benchmarks/semantic.py's even groups and tuning pairs.
PICTURE_WEIGHT = 10.0  # beside keypoints, which know the same scene better
EXAMPLE_WEIGHT = 25.0  # with words or colours, where the picture stands for its kind
WORDS_WEIGHT = 100.0  # cosines to words span only about 0.1
LEAST_FIT = 0.06  # a cosine to words; between those of the present and the absent "tuning" things there


class SemanticChannel(Channel):
    name = "semantic"
    method = "similar"
    lack = "cannot search by words or by meaning; add that with `boc index --semantic`"

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        source = cache.choose(choice, progress)
        return {**source._asdict(), "side": read_architecture(cache.prepared(source, [])).side}

    @property
    def source(self) -> ModelSource:
        return ModelSource(*(self.config[field] for field in ModelSource._fields))

    @property
    def identity(self) -> str:
        return self.source.digest

    @property
    def area(self) -> int:
        """What the other channels decode, unless a 2:1 picture would not then fill the square."""
        return max(self.model.settings.area, 2 * int(self.config["side"]) ** 2)

    def extract(self, image: Prepared) -> Floats:
        return encoder.picture_tower(self.source).embed(image.picture.pixels)

    def pack(self, images: Sequence[Floats]) -> Packed:
        return Packed(encode(np.array(images))._asdict(), {})

    def caveats(self, text: str, found: Sequence[RowRef], snapshot: Snapshot) -> list[str]:
        tower = encoder.text_tower(self.source)
        cut, words = tower.warning(text), rotated(tower.embed(text))
        stored = [decode(codes)[0] for ref in found if (codes := self._stored(ref, snapshot)) is not None]
        caveats = [cut] if cut else []
        if stored and max(one @ words / np.linalg.norm(one) for one in stored) < LEAST_FIT:
            caveats.append("Nothing fits these words well; these pictures are only the nearest.")
        if lacking := snapshot.derived(_undescribed):
            caveats.append(
                f"Words cannot find {lacking:,} of the pictures, which are not yet indexed by meaning; "
                "`boc index` does that."
            )
        return caveats

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        probes: list[Probe] = []
        if query.asks(self) and (vector := self._picture_vector(query, snapshot)) is not None:
            alone = query.text is None and query.colors is None
            if query.method == self.method and query.text is None:
                vector = toward_its_kind(vector, self.source)
            probes.append(CosineProbe(vector, PICTURE_WEIGHT if alone else EXAMPLE_WEIGHT))
        if query.text is not None:
            probes.append(CosineProbe(self._words_vector(query.text, query), WORDS_WEIGHT))
        return probes

    def _stored(self, ref: RowRef, snapshot: Snapshot) -> Bytes | None:
        """A table of one row."""
        found = snapshot.find(self.name, ref)
        return found[0].arrays["codes"][found[1]][None] if found else None

    def _picture_vector(self, query: Query, snapshot: Snapshot) -> Floats | None:
        """As it is or would be stored, so that a picture asks the same whether it is indexed or not.

        Where the vector cannot be had, `auto` does without it.
        """
        if query.own and (own := self._stored(query.own, snapshot)) is not None:
            codes = own
        elif query.pictures:
            try:
                codes = self.pack([self.extract(query.pictures.at(self.area))]).arrays["codes"]
            except (MissingExtraError, ModelError) as error:
                if query.method == self.method or query.text is not None:
                    raise
                warnings.warn(f"{error} This search does without it.", stacklevel=1)
                return None
        elif query.method == self.method:
            raise UsageError("That image is not yet indexed by meaning; search with the picture itself.")
        else:
            return None
        return np.asarray(decode(codes)[0], np.float32)

    def _words_vector(self, text: str, query: Query) -> Floats:
        """Typed colours join the words, since only the model can tell a red dress from one on a red bed."""
        colors = ""
        if query.colors is not None:
            from bagofcolors.semantic.color_words import color_words

            colors = color_words(query.colors, self.model.palette)
        tower = encoder.text_tower(self.source)
        if warning := tower.warning(text):
            warnings.warn(warning, stacklevel=1)
        return rotated(tower.embed(text, colors))


def _undescribed(snapshot: Snapshot) -> int:
    parts = snapshot.parts.values()
    return sum(int((live & ~segment.covered(SemanticChannel.name)).sum()) for _, segment, live in parts)


@dataclass(frozen=True, eq=False)
class CosineProbe(Probe):
    vector: Floats  # rotated as the stored ones are
    weight: float
    channel = SemanticChannel.name

    def score_table(self, table: Table) -> Floats:
        return cosines(self.vector, Codes(**table.layer.arrays), table.allowed)

    def evidence(self, scores: Floats) -> Floats:
        return self.weight * scores
