"""Routes that ask about pictures: searches and palettes."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel

import bagofcolors
from bagofcolors import Item, Method, UsageError
from bagofcolors.server.parameters import (
    IMAGE_BODY,
    Page,
    Palettes,
    RegionText,
    Subject,
    Taken,
    Time,
    Under,
    Where,
    parse_region,
)
from bagofcolors.server.replies import Colors, Hits, reply
from bagofcolors.server.service import NOT_AT_HAND, Service

DEEPEST = 10_000  # offset; a search ranks all the hits before its page too


class Terms(BaseModel):
    """All of a search but its picture."""

    text: Annotated[str | None, Query(max_length=10_000, description="Needs the semantic channel.")] = None
    colors: Annotated[str | None, Query(max_length=1000, examples=["#c0392b:60,navy:40"])] = None
    subject: Subject = False
    method: Method = "auto"
    region: RegionText = None
    verified: Annotated[bool, Query(description="Only verified hits.")] = False
    under: Under = ()
    taken: Taken = ()
    where: Where = ()
    group_by: Annotated[str | None, Query(description="Keep the best hit of each value of this key.")] = None
    k: Annotated[int, Query(ge=1, le=500, description="How many hits.")] = 10
    offset: Annotated[int, Query(ge=0, le=DEEPEST, description="How many hits to skip.")] = 0
    palettes: Palettes = False


class KeyedTerms(Terms):
    key: Annotated[str | None, Query(description="An indexed image's `key`.")] = None
    time: Time = None
    page: Page = None


def search_routes(service: Service) -> APIRouter:
    router, index = APIRouter(), service.index

    def answer(image: bytes | Item | None, terms: Terms) -> Response:
        if terms.subject and terms.colors is None:
            raise UsageError("`subject` goes with `colors`; to look for part of an image use `region`.")
        if terms.method == "local" and index.features == "color":
            raise UsageError("The index is colour-only; use the method auto or color.")
        if (terms.text is not None or terms.method == "similar") and "semantic" not in index.channels:
            raise UsageError("The index has no semantic channel; add it with `boc index --semantic`.")
        hits = index.search(
            image,
            terms.k,
            method=terms.method,
            region=parse_region(terms.region),
            text=terms.text,
            colors=terms.colors,
            subject=terms.subject,
            verified=terms.verified,
            group_by=terms.group_by,
            offset=terms.offset,
            **service.filters(terms.under, terms.taken, terms.where),
        )
        found: dict[str, object] = {"hits": service.listed(hits, terms.palettes, terms.subject)}
        if terms.text and not terms.offset and (caveats := index.caveats(terms.text, () if image else hits)):
            found["warning"] = " ".join(caveats)
        return reply(found)

    @router.post("/search", response_model=Hits, openapi_extra=IMAGE_BODY)
    async def search_by_upload(request: Request, terms: Annotated[Terms, Query()]) -> Response:
        """Search by the image in the body, and by words and colours too if they are given."""
        async with service.uploads.receive(request) as image:
            return await service.searching.run(lambda: answer(image, terms))

    @router.get("/search", response_model=Hits)
    async def search(terms: Annotated[KeyedTerms, Query()]) -> Response:
        """Search by an indexed image, words or weighted colours, alone or together."""

        def by_example(key: str) -> Response:
            item = service.item(key, terms.time, terms.page)
            if terms.region is None:
                return answer(item, terms)
            if path := index.locate(item):
                return answer(replace(item, path=path, id=None), terms)
            raise HTTPException(409, NOT_AT_HAND)

        if (key := terms.key) is not None:
            return await service.searching.run(lambda: by_example(key))
        if terms.text is None and terms.colors is None:
            raise UsageError("Give `key`, `text` or `colors`; or post an image.")
        if {terms.region, terms.time, terms.page} != {None} or terms.method in ("color", "local"):
            raise UsageError("Give `key` too: `region`, `time`, `page` and that `method` go with an image.")
        return await service.searching.run(lambda: answer(None, terms))

    @router.post("/palette", response_model=Colors, openapi_extra=IMAGE_BODY)
    async def palette_of_upload(request: Request, subject: Subject = False) -> Response:
        """The main colours of the image in the body, and their shares."""
        async with service.uploads.receive(request) as image:
            return reply(
                Colors(await service.searching.run(lambda: bagofcolors.palette(image, subject=subject)))
            )

    @router.get("/palette", response_model=Colors)
    async def palette(key: str, subject: Subject = False) -> Response:
        """The main colours of an indexed image, and their shares."""
        colors = await service.browsing.run(lambda: index.palette(service.item(key), subject=subject))
        return reply(Colors(colors))

    return router
