"""The workers' share of looking inside videos and documents."""

import os
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from bagofcolors.containers.media import medium_of
from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.indexing import tasks
from bagofcolors.indexing.tasks import FileJob, Problem, WorkerContext
from bagofcolors.store.segment import Segment, StoredPart
from bagofcolors.store.tables.segments import Written


class Outline(NamedTuple):
    spans: int = 0  # none for a still picture
    length: float | None = None  # seconds or pages
    warning: str | None = None


class DescribedSpan(NamedTuple):
    written: Written | None
    problem: Problem | None  # which ended it early
    warning: str | None


def survey_files(context: WorkerContext, files: list[FileJob]) -> list[Outline | Problem]:
    return [_survey(context, file) for file in files]


def describe_span(
    context: WorkerContext, digest: bytes, file: FileJob, span: int, known: frozenset[float]
) -> DescribedSpan:
    """Write the chosen parts of one span as a segment, but for those at `known` positions."""
    from bagofcolors.containers.dates import read_captured
    from bagofcolors.features.keyframes import chosen_parts

    extractor, problem, seen = tasks.Extractor(context, context.specs), None, set(known)
    path, captured = os.fsdecode(file.path), 0
    try:
        if not medium_of(path):  # a picture's own date holds for all its frames and pages
            captured = read_captured(file.path)
        with closing(chosen_parts(path, span, context.model.palette)) as chosen:
            for part, source in islice(chosen, span == 0, None):  # the first is the content's own row
                if part.position not in seen:
                    seen.add(part.position)
                    extractor.add(StoredPart(digest, part, later=True), extractor.decode(source))
    except (ImageError, MissingExtraError) as error:
        problem = tasks.problem_of(error)
    except OSError as error:
        return DescribedSpan(None, tasks.unreadable(error), None)
    if changed := tasks.changed(file):
        return DescribedSpan(None, changed, None)
    keys = list(extractor.images)
    images = [replace(one, captured=captured) if captured else one for one in extractor.images.values()]
    written = Segment.of(keys, images, extractor.packed()).save(context.segments) if keys else None
    return DescribedSpan(written, problem, next(iter(extractor.warnings.values()), None))


def _survey(context: WorkerContext, file: FileJob) -> Outline | Problem:
    from bagofcolors.images.parts import kind_of, survey

    path = os.fsdecode(file.path)
    try:
        if kind_of(path) not in context.media:
            return tasks.changed(file) or Outline()
        found = survey(path)
    except OSError as error:
        return tasks.unreadable(error)
    except MissingExtraError as error:
        return Problem(str(error), lasting=False)
    except ImageError as error:
        return tasks.changed(file) or tasks.problem_of(error)
    return tasks.changed(file) or Outline(found.spans, found.length, found.warning)
