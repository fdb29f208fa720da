"""Decodes a video file as a stream, trusting its frames and not its header."""

from array import array
from collections.abc import Generator, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

from lap_core.errors import UnreadableVideoError
from lap_core.media.formats import DEMUXERS, MAX_DAYS, MAX_FRAMES
from lap_core.media.index import FrameIndex, MediaInfo, frame_times, showing_order
from lap_core.media.pictures import MAX_PIXELS, Frame, Geometry, check_frame_size
from lap_core.timeline import Array

type Packet = av.Packet[av.VideoStream]

_DEFAULT_FPS = 25.0
_THREADED_FROM_PIXELS = 1280 * 720  # below this, handing frames between threads costs more
_MISSING_TAIL_S = 1.0  # headers round durations, so a smaller shortfall means nothing
_REORDER_S = 1.0  # a timestamp that goes back further starts another recording
_BYTES_PER_FRAME_GUESS = 10_000
_CHECKED_FRAMES = 24
_MAX_S = MAX_DAYS * 86_400
# Only plain containers, read from the one file: a playlist must not open anything else.
_OPEN_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": ",".join(DEMUXERS)}


class VideoFile:
    """Frames are known by the packet that holds them, since timestamps can be missing or wrong."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path = path
        size = path.stat().st_size
        if size == 0:
            raise self._refusal("the file is empty. Copy or export it again")
        self._start_scan()
        container, stream = self._open()
        with container:
            check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
            first = next(self._decode(stream, enumerate(self._demux(container, stream))), None)
            if first is None:
                raise self._refusal("none of its frames can be decoded. Export it again")
            self._demuxer = container.format.name.split(",")[0]
            self._codec = stream.codec_context.codec.canonical_name
            self._pixel_format = first.format.name
            self._is_raw = Flags.no_timestamps in Flags(container.format.flags)
            recorded_rate = stream.codec_context.framerate if self._is_raw else stream.guessed_rate
            self.nominal_fps = fps or float(recorded_rate or _DEFAULT_FPS)
            self.geometry = _geometry(first, float(stream.sample_aspect_ratio or 1))
            self._announced_s = _announced_duration_s(container, stream)
        self.expected_frames = max(
            1, round(self._announced_s * self.nominal_fps) or size // _BYTES_PER_FRAME_GUESS
        )
        if self._announced_s > _MAX_S or self.expected_frames > MAX_FRAMES:
            # The header may be wrong. If it is right, this refuses the file without decoding it.
            self.expected_frames = len(self._index_of_packets(0).packets)

    def scan(self) -> Generator[Frame]:
        self._start_scan()
        container, stream = self._open()
        with container:
            for frame in self._decode(stream, self._record(self._demux(container, stream))):
                self._packet_of_frame.append(frame.pts or 0)
                yield frame

    def stamp_s(self, frame: Frame) -> float:
        return self._stamps_s[frame.pts or 0]

    def index(self) -> FrameIndex:
        packets = np.array(self._packet_of_frame, np.int64)
        stamps_s = np.array(self._stamps_s)[packets]
        seconds = frame_times(stamps_s, self.nominal_fps)
        if seconds[-1] > _MAX_S:
            raise self._refusal(f"it lasts longer than the limit of {MAX_DAYS} days. Split it")
        damage = self._damage(seconds)
        timed_as_stored = not damage and np.allclose(stamps_s, seconds[:-1], rtol=0, atol=1e-3)
        media_type = self._media_type() if timed_as_stored else None
        info = MediaInfo(self.geometry.width, self.geometry.height, self._codec, media_type, damage)
        return FrameIndex(
            info, seconds, packets, np.array(self._keyframes, np.int64).reshape(-1, 3)
        )

    def survey(self) -> FrameIndex | None:
        decoded = [frame.pts or 0 for frame in islice(self.scan(), _CHECKED_FRAMES)]
        index = self._index_of_packets(decoded[0])
        # A frame may take two packets, or be stored out of order without a timestamp to say so.
        is_right = index.packets[: len(decoded)].tolist() == decoded
        has_keyframe = (index.frame_of_packet[index.keyframes[:, 0]] >= 0).any()
        return index if is_right and has_keyframe else None

    def keyframes(self, index: FrameIndex, frames: Sequence[int]) -> Generator[tuple[int, Frame]]:
        wanted = {int(index.packets[frame]): frame for frame in frames}
        container, stream = self._open()
        stream.codec_context.thread_type = "SLICE"
        with container:
            for number, packet in enumerate(self._demux(container, stream)):
                if number in wanted:
                    # Each on its own: across a gap, a decoder may reorder or drop pictures.
                    decoded = list(self._decode(stream, iter([(number, packet)])))
                    stream.codec_context.flush_buffers()
                    yield from ((wanted[number], frame) for frame in decoded[:1])

    def read(self, index: FrameIndex, start_frame: int) -> Generator[tuple[int, Frame]]:
        frame_of_packet, keyframes = index.frame_of_packet, index.keyframes
        # A frame may be stored after a keyframe but shown before it, and then needs the one before.
        shown_at = frame_of_packet[keyframes[:, 0]]
        earlier = keyframes[(shown_at >= 0) & (shown_at <= start_frame)]
        container, stream, packets = self._open_at(earlier)
        with container:
            for frame in self._decode(stream, packets):
                packet = frame.pts or 0
                if packet < len(frame_of_packet) and frame_of_packet[packet] >= start_frame:
                    yield int(frame_of_packet[packet]), frame

    def _index_of_packets(self, first_shown: int) -> FrameIndex:
        self._start_scan()
        container, stream = self._open()
        with container:
            packets = self._record(self._demux(container, stream))
            is_shown = np.fromiter((not packet.is_discard for _, packet in packets), bool)
            is_reordered = stream.codec_context.has_b_frames and self._demuxer != "avi"
        order = (
            showing_order(np.array(self._stamps_s)) if is_reordered else np.arange(len(is_shown))
        )
        order = order[np.argmax(order == first_shown) :]
        self._packet_of_frame = array("q", order[is_shown[order]])
        return self.index()

    def _open(self) -> tuple[InputContainer, av.VideoStream]:
        try:
            container = av.open(f"file:{self.path}", container_options=_OPEN_OPTIONS)
        except OSError as error:
            raise self._refusal(str(error.strerror)) from error
        except av.FFmpegError as error:
            raise self._refusal(
                "it is not a video, or its index is missing, as when a recording or a copy is "
                "interrupted. Copy or export it again"
            ) from error
        cover_art = av.stream.Disposition.attached_pic
        streams = [each for each in container.streams.video if not each.disposition & cover_art]
        if not streams or not streams[0].codec_context:
            container.close()
            raise self._refusal(
                "its codec is unknown. Export it as H.264" if streams else "it has no video stream"
            )
        decoder = streams[0].codec_context
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        if decoder.width * decoder.height >= _THREADED_FROM_PIXELS:
            decoder.thread_type = "AUTO"
        else:
            decoder.thread_count = 1
        return container, streams[0]

    def _open_at(
        self, keyframes: Array
    ) -> tuple[InputContainer, av.VideoStream, Iterator[tuple[int, Packet]]]:
        """Numbered packets from the last of `keyframes` that the container can seek to."""
        # Seeks are approximate in some containers, so aim earlier if the first one overshoots.
        for aim in keyframes[1:][::-1][:3]:
            number, position, _ = keyframes[-1].tolist()
            container, stream = self._open()
            by_byte = self._is_raw or self._demuxer in {"mpegts", "mpeg"}
            try:
                container.seek(
                    int(aim[1] if by_byte else aim[2]),
                    stream=stream,
                    unsupported_byte_offset=by_byte,
                )
                packets = self._demux(container, stream)
                keys = (packet for packet in packets if packet.is_keyframe)
                landed = next((key for key in keys if (key.pos or -1) >= position), None)
            except av.FFmpegError:
                landed = None
            if landed is not None and landed.pos == position:
                return container, stream, enumerate(chain([landed], packets), number)
            container.close()
        container, stream = self._open()
        return container, stream, enumerate(self._demux(container, stream))

    def _start_scan(self) -> None:
        self._stamps_s = array("d")
        self._packet_of_frame = array("q")
        self._keyframes = array("q")
        self._corrupt_packets = array("q")
        self._is_cut_off = False
        self._has_errors = False

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
        except av.FFmpegError:
            self._is_cut_off = True

    def _record(self, packets: Iterator[Packet]) -> Iterator[tuple[int, Packet]]:
        for number, packet in enumerate(packets):
            if number == MAX_FRAMES:
                raise self._refusal(f"it passes the limit of {MAX_FRAMES:,} frames. Split it")
            stamp = packet.dts if packet.pts is None or self._demuxer == "avi" else packet.pts
            self._stamps_s.append(
                np.nan if stamp is None or self._is_raw else float(stamp * packet.time_base)
            )
            # In ASF several frames share a position, which then stands for their first keyframe.
            is_new_place = not self._keyframes or packet.pos != self._keyframes[-2]
            if packet.is_keyframe and packet.pos is not None and is_new_place:
                self._keyframes.extend((number, packet.pos, stamp or 0))
            if packet.is_corrupt:
                self._corrupt_packets.append(number)
            self._is_cut_off = packet.is_corrupt  # stays set only if this is the last packet
            yield number, packet

    def _decode(
        self, stream: av.VideoStream, packets: Iterator[tuple[int, Packet]]
    ) -> Iterator[Frame]:
        """Frames whose `pts` is their packet's number. Damaged packets are passed over."""
        for number, packet in chain(packets, [(0, None)]):
            if packet is not None:
                packet.pts = number
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                self._has_errors = True
                continue
            for frame in frames:
                self._has_errors |= frame.is_corrupt
                yield frame

    def _damage(self, seconds: Array) -> str | None:
        tolerance_s = max(_MISSING_TAIL_S, 2 * np.diff(seconds).max())
        if self._is_cut_off or seconds[-1] < self._announced_s - tolerance_s:
            return f"cut off after {seconds[-1]:.1f} s; the frames before that are kept"
        if self._has_errors or not all(map(self._is_at_a_join, self._corrupt_packets)):
            return "damaged in places; the frames that decode are kept"
        return None

    def _is_at_a_join(self, packet: int) -> bool:
        """Where two recordings were joined, a packet counts as corrupt though nothing is lost."""
        return min(self._stamps_s[packet : packet + 4]) < self._stamps_s[packet] - _REORDER_S

    def _media_type(self) -> str | None:
        is_plain_h264 = self._codec == "h264" and self._pixel_format in {"yuv420p", "yuvj420p"}
        return "video/mp4" if self._demuxer == "mov" and is_plain_h264 else None

    def _refusal(self, cause: str) -> UnreadableVideoError:
        return UnreadableVideoError(f"Cannot read {self.path}: {cause}.")


def _geometry(frame: Frame, pixel_aspect: float) -> Geometry:
    turns = round(frame.rotation / 90) % 4
    width, height = round(frame.width * pixel_aspect), frame.height
    return Geometry(height, width, turns) if turns % 2 else Geometry(width, height, turns)


def _announced_duration_s(container: InputContainer, stream: av.VideoStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # The container's duration also covers a sound track, which may be longer.
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / av.time_base
    return 0
