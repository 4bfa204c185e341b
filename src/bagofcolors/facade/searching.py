"""The methods of `Index` that search it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bagofcolors.channels.registry import features_of, open_channels
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.options import Method, Metric, Voting, Weighting, require_choice, whole_number
from bagofcolors.core.results import Hit, Item
from bagofcolors.facade.base import IndexBase
from bagofcolors.facade.filtering import Folders, Periods, make_filter
from bagofcolors.store import conditions
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.entries import locate_key
from bagofcolors.store.filters import Filter

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource, Region
    from bagofcolors.scoring.shortlist import Scorer
    from bagofcolors.search.queries import Searcher


class SearchingMethods(IndexBase):
    def search(
        self,
        image: "ImageSource | Item | None" = None,
        k: int = 10,
        *,
        method: Method = "auto",
        metric: Metric = "l1",
        region: "Region | None" = None,
        under: Folders | None = None,
        within: Iterable[ImageId] | None = None,
        weighting: Weighting | None = None,
        voting: Voting | None = None,
        text: str | None = None,
        colors: str | Mapping[str, float] | None = None,
        subject: bool = False,
        taken: Periods | None = None,
        where: conditions.Where | None = None,
        group_by: str | None = None,
        offset: int = 0,
        verified: bool = False,
    ) -> list[Hit]:
        """The best matches of a picture, of words, of colours, or of any of them together.

        Args:
            image: A path, a file's bytes, a Pillow image, an RGB array, or an item of this index.
            k: How many hits.
            method: How to compare the picture. "auto" uses every channel and verifies the hits; "color",
                "local" and "similar" each use one.
            metric: The distance between colour signatures.
            region: Look only for this part: x, y, width and height in the upright, full-size picture.
            under: Consider only the files in this folder, or in any of these.
            within: Consider only the images with these ids.
            weighting: How colours are weighted, if not as the model does.
            voting: How keypoints vote, if not in the default way.
            text: Words that describe the picture. The index must have the semantic channel.
            colors: Weighted colours, such as "#c0392b:60,navy:40" or {"red": 1}.
            subject: Match `colors` against each picture's subject, and discount its backdrop.
            taken: Consider only photos taken in this period: "2019", "2019-06", "2019-06-30", or
                "FROM..TO" with either end left out; or in any of several.
            where: Consider only images whose metadata has, for each key, that value or one of that list.
            group_by: Keep only the best hit for each value of this key of the metadata.
            offset: Skip so many hits. The pages of one query neither repeat nor skip an image.
            verified: Keep only verified hits.

        >>> hit = index.search("crop.png", k=1)[0]
        >>> hit.verified, hit.path.endswith("3.png")
        (True, True)
        """
        if image is None and text is None and colors is None:
            raise UsageError("Give a picture, words or colours to search for.")
        if image is None and (region is not None or verified or method in ("color", "local")):
            raise UsageError("A region, `verified`, and the methods color and local go with a picture.")
        searcher = self._searcher(
            make_filter(under, within, taken, where),
            k,
            offset,
            group_by,
            region=region,
            verified=verified,
            method=method,
            metric=metric,
            weighting=weighting,
            voting=voting,
            text=text,
            colors=colors,
            subject=subject,
        )
        return searcher.answer(image)

    def search_many(
        self, images: "Iterable[ImageSource | Item]", k: int = 10, **choices: Any
    ) -> Iterator[list[Hit] | BocError]:
        """Search for many pictures, on every core. Each gets its hits in turn, or the error that it caused.

        Args:
            images: Each as for `search`. `picture_files` gives those of a folder.
            k: How many hits for each.
            choices: Any other arguments of `search`.

        >>> [len(hits) for hits in index.search_many(picture_files("photos"), k=1, verified=True)]
        [1, 1, 1, 1, 1, 1]
        """
        if isinstance(images, str | bytes) or not isinstance(images, Iterable):
            raise UsageError(
                "Give a list of pictures; `search` takes one, and `picture_files` lists a folder."
            )
        selected = make_filter(*(choices.pop(name, None) for name in ("under", "within", "taken", "where")))
        offset, group_by = choices.pop("offset", 0), choices.pop("group_by", None)
        return self._searcher(selected, k, offset, group_by, **choices).answer_many(list(images))

    def caveats(self, text: str, hits: Iterable[Item] = ()) -> list[str]:
        """Sentences to show beside a search by words, such as that nothing fits them well.

        Args:
            text: The words.
            hits: The first page of what they found. Without it, how well they fit is not judged.
        """
        _require_words(text)
        with self._folder.reading() as (catalog, snapshot):
            found = [
                ref
                for hit in hits
                if (first := locate_key(catalog, hit.key))
                for ref in catalog.parts_of(snapshot.digest(first)) or [first]
            ]
            channels = open_channels(snapshot.channels, snapshot.model).values()
            return [caveat for channel in channels for caveat in channel.caveats(text, found, snapshot)]

    def search_colors(
        self,
        colors: str | Mapping[str, float],
        k: int = 10,
        *,
        subject: bool = False,
        under: Folders | None = None,
        within: Iterable[ImageId] | None = None,
        taken: Periods | None = None,
        where: conditions.Where | None = None,
        group_by: str | None = None,
        offset: int = 0,
    ) -> list[Hit]:
        """Search by weighted colours alone.

        Args:
            colors: Such as "#c0392b:60,navy:40" or {"red": 1}.
            k: How many hits.
            subject: Match each picture's subject, and discount its backdrop.
            under, within, taken, where, group_by, offset: As for `search`.

        >>> len(index.search_colors("red:60,navy:40", k=3))
        3
        """
        if colors is None:
            raise UsageError("Give colours to search for, such as 'red:60,navy:40'.")
        searcher = self._searcher(
            make_filter(under, within, taken, where), k, offset, group_by, colors=colors, subject=subject
        )
        return searcher.answer(None)

    def _searcher(
        self,
        selected: Filter,
        k: int,
        offset: int,
        group_by: str | None,
        *,
        region: "Region | None" = None,
        verified: bool = False,
        voting: Voting | None = None,
        **query: Any,
    ) -> "Searcher":
        from bagofcolors.channels.protocol import Query
        from bagofcolors.search.queries import Searcher

        asked = Query(voting=voting or Voting(), **query)
        require_choice("metric", asked.metric, Metric)
        if asked.text is not None:
            _require_words(asked.text)
        if verified and asked.method != "auto":
            raise UsageError(f"The method {asked.method} verifies nothing; leave out --method or --verified.")
        if verified and features_of(self._folder.setup.channels) != "all":
            raise BocError(
                "A colour-only index verifies nothing; add keypoints with `boc index --features all`."
            )
        if asked.subject and asked.colors is None:
            raise UsageError("--subject goes with --colors; to look for part of an image use --region.")
        key = None if group_by is None else conditions.key(group_by)
        page = whole_number("offset", offset, 0), whole_number("k", k, 1)
        return Searcher(self._folder, self._scorer(), asked, region, selected, key, *page, verified)

    def _scorer(self) -> "Scorer":
        from bagofcolors.scoring.threaded import score_on_threads

        return self._cluster.scorer(self._folder) if self._cluster else score_on_threads


def _require_words(text: object) -> None:
    if not (isinstance(text, str) and text.strip()):
        raise UsageError("The text is empty; give some words, such as 'a dog on a beach'.")
