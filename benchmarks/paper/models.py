"""A model for each variant, learned as `boc train` would, with the base model's parts where they will do."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bagofcolors import Model, Settings
from bagofcolors.core.arrays import Integers
from bagofcolors.core.options import Descriptor
from bagofcolors.features import training
from bagofcolors.features.extraction import Patches
from bagofcolors.features.vocabulary import Vocabulary, learn_vocabulary

from .albums import Album
from .cache import Cache

SEED = 0


class Models:
    def __init__(self, base: Model, photos: Album, few: int, cache: Cache) -> None:
        self.base, self.photos, self.cache = base, photos, cache
        chosen = np.sort(np.random.default_rng(SEED).permutation(len(photos))[:few])
        self.few = Album(photos.files[number] for number in chosen)

    def with_colors(self, photos: Album | None = None, **changes: object) -> Model:
        """Colour-only, with the paper's palette: learned from photos alone, by default the unrelated ones."""
        photos, settings = photos or self.photos, Settings(words=0, color_bits=0, gamut=0, **changes)

        def learn() -> Model:
            blocks = self.cache.arrays(
                ("blocks", photos.key), lambda: {"colors": training.sample_colors(photos, SEED)}
            )
            return training.train_colors(photos, settings, SEED, blocks["colors"])

        return self.cache.model((photos.key, settings), learn)

    def with_bits(self, color_bits: int, keypoints: int | None = None) -> Model:
        """The base palette and vocabulary, with an embedding that gives colour so many of the 64 bits."""
        model, settings = self.base, replace(self.base.settings, color_bits=color_bits)
        if settings != model.settings:
            model = self.cache.model(
                (self.base.id, self.photos.key, settings),
                lambda: training.add_local(self.base, settings, self._vocabulary, *self._sample, SEED),
            )
        return Model(replace(settings, keypoints=keypoints or settings.keypoints), model.arrays)

    def from_few(self, descriptor: Descriptor, color_bits: int) -> Model:
        """With a vocabulary of its own. Colour SIFT is slow, so it and its rivals learn from few photos."""
        common = replace(self.base.settings, descriptor=descriptor)
        settings = replace(common, color_bits=color_bits)

        def learn() -> Model:
            patches = self._patches(self.few, common)
            vocabulary = Vocabulary(
                **self.cache.arrays(
                    ("vocabulary", self.few.key, common),
                    lambda: vars(learn_vocabulary(patches.descriptors, settings.words, SEED)),
                )
            )
            words = training.assign_all(vocabulary, patches.descriptors)
            return training.add_local(self.base, settings, vocabulary, patches, words, SEED)

        return self.cache.model(("few", self.base.id, self.few.key, settings), learn)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.base.arrays["cells"], self.base.arrays["centres"])

    @cached_property
    def _sample(self) -> tuple[Patches, Integers]:
        patches = self._patches(self.photos, self.base.settings)
        return patches, training.assign_all(self._vocabulary, patches.descriptors)

    def _patches(self, photos: Album, settings: Settings) -> Patches:
        return Patches(
            **self.cache.arrays(
                ("sample", self.base.id, photos.key, settings),
                lambda: training.sample_patches(photos, self.base.palette, settings, SEED)._asdict(),
            )
        )
