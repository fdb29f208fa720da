"""Tells footage apart by its content.

A key is `<sample>` or `<sample>-<whole>`. The sample is a hash of at most 8 MB spread over the
footage, which shows at once that most files are new. The second part is a hash of every byte, and
is there whenever the sample leaves some out. Release 0.1 stored the sample alone.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lap_core.files import atomic, cache_dir
from lap_core.media.formats import numbered_images

_SAMPLED_BLOCKS, _BLOCK_BYTES = 128, 64 * 1024
_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's: within it, a second write may leave the same file times


class Stamp(NamedTuple):
    """What the file system says about footage. Writing to the footage changes it."""

    digest: str
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Stamp:
        stats = [file.stat() for file in _files(path)]
        # The change time is there because a program can set the modification time back.
        facts = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in stats]
        return cls(_hash(facts), max((each.st_mtime_ns for each in stats), default=0))


def content_key(path: Path, fps: float | None = None) -> str:
    """Hash all of the footage. It is read again only if its size or times have changed."""
    stamp, is_settled_by_ns = Stamp.of(path), time.time_ns() - _COARSEST_CLOCK_NS
    if key := _remembered(path, fps, stamp):
        return key
    key, is_whole = _sample(path, fps)
    if not is_whole:
        key += f"-{_hash([_whole_hash(file) for file in _files(path)])[:16]}"
    if stamp.modified_ns < is_settled_by_ns:
        with suppress(OSError), atomic(_memo(path, fps)) as partial:
            partial.write_text(f"{stamp.digest} {key}", "ascii")
    return key


def sampled_key(path: Path, fps: float | None = None) -> str:
    """The first part of the content key, which never takes long."""
    return sample_in(_remembered(path, fps, Stamp.of(path)) or _sample(path, fps)[0])


def sample_in(key: str) -> str:
    return key.partition("-")[0]


def has_content(path: Path, fps: float | None, key: str) -> bool:
    """Whether the footage fits the key. A key that is only a sample is checked only that far."""
    is_alike = sampled_key(path, fps) == sample_in(key)
    return is_alike and (key == sample_in(key) or key == content_key(path, fps))


def _files(path: Path) -> list[Path]:
    return numbered_images(path) if path.is_dir() else [path]


def _sample(path: Path, fps: float | None) -> tuple[str, bool]:
    """The sample's hash, and whether it has covered every byte."""
    files = _files(path)
    sizes = [file.stat().st_size for file in files]
    digest, bytes_read = hashlib.sha256(f"{fps!r}{sizes!r}".encode()), 0
    sampled = range(0, len(files), -(-len(files) // _SAMPLED_BLOCKS) or 1)
    for number in sampled:
        stride = max(_BLOCK_BYTES, sizes[number] // (_SAMPLED_BLOCKS // len(sampled)))
        with files[number].open("rb") as file:
            for offset in range(0, sizes[number], stride):
                file.seek(offset)
                digest.update(block := file.read(_BLOCK_BYTES))
                bytes_read += len(block)
    return digest.hexdigest()[:32], bytes_read == sum(sizes)


def _whole_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remembered(path: Path, fps: float | None, stamp: Stamp) -> str | None:
    with suppress(OSError, ValueError):
        digest, key = _memo(path, fps).read_text("ascii").split()
        return key if digest == stamp.digest else None
    return None


def _memo(path: Path, fps: float | None) -> Path:
    return cache_dir() / "contents" / _hash((str(path.absolute()), fps))


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
