"""Silence the decoders' warnings in one thread only, which `warnings.catch_warnings` cannot do."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_decoding = ContextVar("decoding", default=False)


class _MatchesWhileDecoding(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _decoding.get()


class _WhileDecoding(Warning, metaclass=_MatchesWhileDecoding):
    """As a filter's category: every warning of a thread that is inside `quiet`, and no other."""


@contextmanager
def quiet() -> Iterator[None]:
    # The host program may have put its own filters in front since the last call.
    if not warnings.filters or warnings.filters[0][2] is not _WhileDecoding:
        warnings.simplefilter("ignore", _WhileDecoding)
    token = _decoding.set(True)
    try:
        yield
    finally:
        _decoding.reset(token)
