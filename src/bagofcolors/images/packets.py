"""Decode as little of a video stream as still shows every shot of a second."""

import math
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import pairwise
from typing import Any, NamedTuple

from av import Packet, VideoCodecContext, VideoFrame
from av.error import FFmpegError

LONGEST_GAP = 1.02  # seconds that may go unseen: thirty frames at 29.97 a second, but not thirty-one
KEYFRAME_GAP = 0.4  # a keyframe is cheap and often starts a shot, so it is decoded this soon after another
BRIEF = 0.25  # a frame that shows for longer is never left out, though no other refers to it
REORDERING = 4  # frames; some containers give times in the order of decoding


class Timed(NamedTuple):
    time: float
    packet: "Packet[Any]"


class Decoder:
    """Goes on past damaged packets, as players do."""

    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec = codec
        self.damaged = False

    def all_frames(self, packets: Iterable[Timed], wanted_from: float) -> Iterator[VideoFrame]:
        """Of those well before `wanted_from`, only the frames that others refer to."""
        self._codec.flush_buffers()
        for time, packet in packets:
            yield from self._decode(packet, time < wanted_from)
        yield from self._drain()

    def sparse_frames(self, packets: Iterable[Timed], end: float) -> Iterator[VideoFrame]:
        """Up to the first keyframe at or after `end`.

        Packets wait until the gap since the last decoded frame grows too long. If a keyframe comes first,
        they are never decoded. So a phone's video, with a keyframe every second, costs one frame in thirty.
        """
        self._codec.flush_buffers()
        waiting: list[Timed] = []
        seen = latest = -math.inf  # the times of the last frame that was decoded, and that was read
        for timed in packets:
            time, key = timed.time, timed.packet.is_keyframe
            overdue = time > seen + LONGEST_GAP or (len(waiting) == 1 and latest >= seen + KEYFRAME_GAP)
            if waiting and time > latest and overdue:
                yield from self._run(waiting, seen, time)
                waiting, seen = [], latest
            if key and (waiting or time >= end):
                yield from self._drain()
                waiting = []
                if time >= end:
                    return
            waiting.append(timed)
            latest = max(latest, time)
        yield from self._run(waiting, seen, latest)
        yield from self._drain()

    def _run(self, run: list[Timed], before: float, after: float) -> Iterator[VideoFrame]:
        times = sorted([before, *(time for time, _ in run), after])
        brief = all(later - earlier <= BRIEF for earlier, later in pairwise(times))
        for _, packet in run:
            yield from self._decode(packet, brief)

    def _decode(self, packet: "Packet[Any] | None", referred_only: bool) -> list[VideoFrame]:
        self._codec.skip_frame = "NONREF" if referred_only else "DEFAULT"
        try:
            return self._codec.decode(packet)
        except MemoryError:
            raise
        except FFmpegError:
            self.damaged = True
            return []

    def _drain(self) -> list[VideoFrame]:
        frames = self._decode(None, False)
        self._codec.flush_buffers()
        return frames


def in_order(frames: Iterable[VideoFrame]) -> Iterator[tuple[int, VideoFrame]]:
    """Each frame with its timestamp. A decoder yields frames in order, even where their stamps are not."""
    held: list[VideoFrame] = []
    stamps: list[int] = []
    for frame in frames:
        if (stamp := frame.dts if frame.pts is None else frame.pts) is not None:
            held.append(frame)
            heappush(stamps, stamp)
        if len(held) > REORDERING:
            yield heappop(stamps), held.pop(0)
    yield from zip(sorted(stamps), held, strict=True)
