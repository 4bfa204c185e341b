"""Decode as little of a video stream as still shows every shot of a second."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import chain, pairwise
from typing import Any, NamedTuple

from av import Packet, VideoCodecContext, VideoFrame
from av.error import FFmpegError

LONGEST_GAP = 1.02  # seconds that may go unseen: thirty frames at 29.97 a second, but not thirty-one
STEADY_GAP = 2.5  # and where nothing cuts in
CUT_SIZE = 0.4  # of a keyframe; a smaller packet holds no new picture
UNEVEN = 3  # in a steady scene, no moment costs so many times as much as another
KEYFRAME_GAP = 0.4  # a keyframe is cheap and often starts a shot, so it is decoded this soon after another
BRIEF = 0.25  # a frame that shows for longer is never left out, though no other refers to it
REORDERING = 4  # frames; some containers give times in the order of decoding


class Timed(NamedTuple):
    time: float
    packet: "Packet[Any]"


class PacketDecoder:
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

    def sparse_frames(self, packets: Iterable[Timed], end: float, steady_gap: float) -> Iterator[VideoFrame]:
        """Up to the first keyframe at or after `end`.

        Decoding lags behind reading, and what still waits when a keyframe comes is never decoded. So a
        phone's video, with a keyframe every second, costs one frame in thirty. The lag is `LONGEST_GAP`, or
        `steady_gap` where the sizes of the packets show that no shot begins or ends among them.
        """
        self._codec.flush_buffers()
        waiting: deque[list[Timed]] = deque()  # each a frame, and the earlier frames that are coded after it
        seen, key_size = -math.inf, 0
        for timed in packets:
            time, key = timed.time, timed.packet.is_keyframe
            if waiting and time <= waiting[-1][0].time and not key:
                waiting[-1].append(timed)
                continue
            lag = steady_gap
            if key:
                lag = steady_gap if _is_steady(waiting, min(key_size, timed.packet.size)) else LONGEST_GAP
                key_size = timed.packet.size
            while waiting and (time > seen + lag or _is_due_keyframe(waiting[0][0], seen)):
                run = waiting.popleft()
                yield from self._run(run, seen, waiting[0][0].time if waiting else time)
                seen = run[0].time
            if key and (waiting or time >= end):
                yield from self._drain()
                waiting.clear()
                if time >= end:
                    return
            waiting.append([timed])
        for run in waiting:
            yield from self._run(run, seen, run[0].time)
            seen = run[0].time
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


def _is_due_keyframe(timed: Timed, seen: float) -> bool:
    return timed.packet.is_keyframe and timed.time >= seen + KEYFRAME_GAP


def _is_steady(runs: Iterable[list[Timed]], key_size: int) -> bool:
    """A cut costs nearly as much as a keyframe, and a dissolve or a freeze changes what all frames cost."""
    sizes = defaultdict(list)
    for time, packet in chain.from_iterable(runs):
        sizes[time // BRIEF].append(packet.size)
    if not (peaks := [max(sizes[slot]) for slot in sorted(sizes)]):
        return False
    inner = peaks[1:-1] or peaks  # the first and last may have too few frames
    return max(peaks) <= min(CUT_SIZE * key_size, UNEVEN * min(inner) + key_size / 100)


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
