"""The frames of a video, through FFmpeg. It is handed one open file, and may open nothing else."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain, dropwhile, islice
from typing import IO, NoReturn

import av
from av.container import InputContainer
from av.error import FFmpegError
from av.stream import Disposition

from bagofcolors.core.errors import ImageError
from bagofcolors.core.parts import FilePart, Medium
from bagofcolors.core.threads import cores
from bagofcolors.images.packets import BRIEF, LONGEST_GAP, STEADY_GAP, PacketDecoder, Timed, in_order
from bagofcolors.images.reel import Parts, Reel, Survey
from bagofcolors.images.video_frame import Display, Still, orientation_of

MOST_FRAME_PIXELS = 8192 * 4352  # the largest that H.264 and HEVC define
MOST_HOURS = 48
SPAN_SECONDS = 20
SAMPLE_GAP = 0.5  # seconds between the frames that are looked at, of those that were decoded
LARGE_FRAME = 640_000  # pixels; these are costly to decode, and shrunk so far that they need no deblocking
TRIED_PACKETS = 300  # a video that shows nothing by then cannot be decoded
PLAYING_THREADS = 4  # someone is waiting for these frames
DAMAGED = "The video is damaged in places; the rest was read."

# Playlists and lists of files are formats to FFmpeg too, and are not among these.
_CONTAINERS = "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mxf,ogg"
_OPTIONS = {
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "none",
    "max_pixels": str(MOST_FRAME_PIXELS),
}
_DATE_TAGS = "com.apple.quicktime.creationdate", "date", "creation_time"  # the first two are local time


@contextmanager
def open_video(file: IO[bytes]) -> Iterator[Reel]:
    try:
        with av.open(file, "r", options=_OPTIONS, metadata_errors="replace", io_open=_refuse) as container:
            yield _Video(container)
    except MemoryError:
        raise
    except FFmpegError as error:
        raise ImageError("The video is damaged, cut off or in no known format.") from error


def _refuse(*_: object) -> NoReturn:
    raise ImageError("The video refers to other files, which are never opened.")


def _within_limit(seconds: float) -> float:
    if seconds > MOST_HOURS * 3600:
        raise ImageError(f"The video is past the limit of {MOST_HOURS} hours.")
    return seconds


class _Video(Reel):
    medium: Medium = "video"

    def __init__(self, container: InputContainer) -> None:
        streams = [one for one in container.streams.video if not one.disposition & Disposition.attached_pic]
        if not streams:
            sound = "has sound only" if container.streams.audio else "is damaged, or holds no video"
            raise ImageError(f"The file {sound}.")
        self._container, self._stream = container, streams[0]
        self._codec = self._stream.codec_context
        if self._codec is None:
            raise ImageError("The video's codec is not supported; convert it to H.264.")
        if self._codec.width * self._codec.height > MOST_FRAME_PIXELS:
            raise ImageError(
                f"The video is {self._codec.width}×{self._codec.height}, past the limit of 8192×4352 pixels."
            )
        self._codec.options = {"max_pixels": str(MOST_FRAME_PIXELS)}
        self._codec.thread_count = 1  # spans are shared out among the cores
        self._decoder = PacketDecoder(self._codec)
        self._origin = (container.start_time or 0) / av.time_base
        self._tick = float(self._stream.time_base or 1 / av.time_base)
        self._stated = _within_limit((container.duration or 0) / av.time_base)
        self._display: Display | None = None
        self._untouched = True

    def survey(self) -> Survey:
        first = self._decoder.all_frames(islice(self._packets(0), TRIED_PACKETS), -math.inf)
        if next(first, None) is None:
            raise ImageError("The video cannot be decoded: it is damaged, cut off or protected.")
        length, stated = _within_limit(self._end(self._stated) or self._end(0)), self._stated
        if self._container.format.name == "avi":  # FFmpeg shortens its duration to suit the file's size
            stated = self._stream.frames * self._tick
        warning = None
        if length < 0.98 * stated - 1:
            warning = f"The video is cut off after {length:.0f} of its {stated:.0f} seconds."
        return Survey(round(length, 3), int(length // SPAN_SECONDS) + 1, warning)

    def sample(self, span: int) -> Parts:
        """A span has the groups of pictures whose keyframes lie in it, so none is decoded twice."""
        start, end = span * SPAN_SECONDS, (span + 1) * SPAN_SECONDS
        if large := self._codec.width * self._codec.height > LARGE_FRAME:
            self._codec.options["skip_loop_filter"] = "nokey"
        packets = self._packets(start)
        if span:
            packets = dropwhile(lambda one: one.time < start or not one.packet.is_keyframe, packets)
        looked, held = -math.inf, None
        # Only the next frame tells how long this one shows.
        for time, still in self._stills(
            self._decoder.sparse_frames(packets, end, STEADY_GAP if large else LONGEST_GAP)
        ):
            if held and time - looked > SAMPLE_GAP:
                looked = held[0]
                yield FilePart(time=looked), held[1]
            held = time, still
        if held:
            yield FilePart(time=held[0]), held[1]

    def play(self, start: FilePart) -> Parts:
        wanted, rate = start.time or 0, self._stream.average_rate
        self._codec.thread_count, self._codec.thread_type = min(cores(), PLAYING_THREADS), "AUTO"
        showing: list[tuple[FilePart, Still]] = []
        steady = rate and rate == self._stream.base_rate and 1 / rate < BRIEF
        frames = self._decoder.all_frames(self._packets(wanted), wanted - BRIEF if steady else -math.inf)
        for time, still in self._stills(frames):
            if time > wanted:
                yield from showing
            showing = [(FilePart(time=time), still)]
        yield from showing

    def _stills(self, frames: Iterable[av.VideoFrame]) -> Iterator[tuple[float, Still]]:
        last = -math.inf
        for stamp, frame in in_order(frames):
            if self._display is None:
                aspect = float(self._stream.sample_aspect_ratio or 1)
                self._display = Display(
                    orientation_of(frame), aspect if 0.1 < aspect < 10 else 1, self._date()
                )
            if (time := max(0.0, self._seconds(stamp))) > last:
                last = time
                yield time, Still(frame, self._display, DAMAGED if self._decoder.damaged else None)

    def _packets(self, time: float) -> Iterator[Timed]:
        """From a keyframe at or before that time. Some containers seek only roughly, and land too late."""
        back = 0.0
        while True:
            self._seek(time - back)
            packets = dropwhile(lambda one: not one.packet.is_keyframe, self._read())
            first = list(islice(packets, 1))
            if back >= time or (first and first[0].time <= time):
                return chain(first, packets)
            back = 4 * back + 1

    def _seek(self, time: float) -> None:
        if time > 0 or not self._untouched:
            with suppress(FFmpegError):  # then it reads on from where it is
                target = self._origin + (time if time > 0 else -1)
                self._container.seek(math.floor(target / self._tick), stream=self._stream)
        self._untouched = False

    def _read(self) -> Iterator[Timed]:
        try:
            for packet in self._container.demux(self._stream):
                if packet.size and (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    yield Timed(self._seconds(stamp), packet)
        except av.InvalidDataError:
            self._decoder.damaged = True

    def _end(self, near: float) -> float:
        """When the last frame or sound that is really there ends, read from shortly before `near`."""
        self._seek(near - 1)
        end = 0.0
        with suppress(av.InvalidDataError):
            for packet in self._container.demux():
                if packet.size and packet.pts is not None and packet.time_base:
                    end = max(
                        end, float((packet.pts + (packet.duration or 0)) * packet.time_base) - self._origin
                    )
        return end

    def _seconds(self, stamp: int) -> float:
        return round(stamp * self._tick - self._origin, 3)

    def _date(self) -> int:
        tags = {name.lower(): text for name, text in self._container.metadata.items()}
        for name in _DATE_TAGS:
            with suppress(KeyError, ValueError):
                moment = datetime.fromisoformat(tags[name]).replace(tzinfo=UTC)  # as its clock showed it
                if (captured := round(1000 * moment.timestamp())) > 0:  # an unset clock says 1904 or 1970
                    return captured
        return 0
