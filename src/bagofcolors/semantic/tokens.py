"""Text to token ids, as SigLIP's text was in training: in lower case and without punctuation."""

import string
from pathlib import Path

from bagofcolors.core.errors import UsageError
from bagofcolors.semantic.architecture import Architecture, Unsupported

END = 1  # the id that ends a text, and pads it
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def canonical(text: str) -> str:
    if not isinstance(text, str):
        raise UsageError(f"The words to search for must be text, not {type(text).__name__}.")
    # A command line's stray bytes arrive as lone surrogates, which the tokenizer refuses.
    plain = text.encode(errors="ignore").decode().lower().translate(_NO_PUNCTUATION)
    return " ".join(plain.split())


class Tokenizer:
    def __init__(self, path: Path, model: Architecture) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor()
        try:
            self._pieces.LoadFromSerializedProto(path.read_bytes())
        except (RuntimeError, ValueError) as error:
            raise Unsupported(f"its {path.name} is damaged") from error
        if not END < self._pieces.vocab_size() <= model.vocabulary:
            raise Unsupported(f"its {path.name} belongs to another model")
        self.length = model.tokens

    def encode(self, text: str) -> tuple[list[int], bool]:
        """As many ids as the model takes, and whether the text had to be cut."""
        ids: list[int] = self._pieces.encode(canonical(text))
        if not ids:
            raise UsageError("The text has no words; describe the picture, as in 'a dog on a beach'.")
        kept = ids[: self.length - 1]
        return kept + [END] * (self.length - len(kept)), len(kept) < len(ids)
