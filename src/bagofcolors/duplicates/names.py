"""Which of several names for the same bytes is the original's."""

import os
import re
from collections.abc import Sequence

# What file managers, browsers and sync programs add to the name of a copy, in the commonest languages.
_WORDS = "copy|copies|duplicates?|backups?|kopie|kopia|kopi|copie|c[oó]pia|копия"
_MARK = re.compile(rf"(?<![^\W\d_])({_WORDS})(?![^\W\d_])|副本|コピー|복사본|\(\d{{1,3}}\)$")


def signs_of_a_copy(paths: Sequence[bytes]) -> list[tuple[int, int]]:
    """For each path, whether its name is a copy's and how many of its folders are; the lowest sorts first."""
    texts = [os.fsdecode(path).lower() for path in paths]
    stems = [os.path.splitext(os.path.basename(text))[0] for text in texts]
    known, signs = set(stems), []
    for text, stem in zip(texts, stems, strict=True):
        extends_another = any(stem[: gap.start()] in known for gap in re.finditer(r"[\W_]", stem))
        folders = sum(bool(_MARK.search(folder)) for folder in os.path.dirname(text).split(os.sep))
        signs.append((int(extends_another or bool(_MARK.search(stem))), folders))
    return signs
