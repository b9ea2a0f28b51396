"""One file: its bytes, its format, and errors that name it."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

import polars as pl

from skewcube.errors import InputError
from skewcube.io.options import ReadOptions
from skewcube.io.table import listed

_ENDINGS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), "arrow"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".json": "json",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
}
DATABASES = ("sqlite", "duckdb", "database")
_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zip", ".zst", ".zstd")
_ZIP = b"PK\x03\x04"
_SIGNATURES = {
    rb"PAR1\x15": "parquet",
    rb"ARROW1\0|\xff{4}": "arrow",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "xlsx",
    rb"SQLite format 3\0": "sqlite",
    rb"(?s).{8}DUCK..\0\0": "duckdb",
}
_UNPACKERS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): zstd.open,
}
_DAMAGE = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_FAILURES = (*_DAMAGE, zipfile.BadZipFile, pl.exceptions.PolarsError, pl.exceptions.PanicException)


@contextmanager
def blaming(name: str, *also: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read into an error that names the file."""
    try:
        yield
    except (*_FAILURES, *also) as error:  # type: ignore[misc]
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {name}: {reason}.") from error
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise InputError(
            f"Cannot read {name}: {reason}. Check that it is whole and of the format expected."
        ) from error


def format_by_ending(path: PurePath) -> str | None:
    ending = path.suffix.lower()
    return _ENDINGS.get(PurePath(path.stem).suffix.lower() if ending in _PACKED_ENDINGS else ending)


@dataclass
class File:
    """A file on disk, the bytes that came down a pipe, or a database's address or connection."""

    name: str
    content: Any = field(repr=False)
    stamp: tuple[int, int] = field(init=False)
    """Its size and the time of its last change, when it was found."""

    def __post_init__(self) -> None:
        self.stamp = self._stamp()

    def has_changed(self) -> bool:
        return self._stamp() != self.stamp

    @property
    def packed(self) -> bool:
        with blaming(self.name), self._raw() as raw:
            return raw.read(16) != self.head()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if it is compressed."""
        with blaming(self.name), ExitStack() as stack:
            stream = stack.enter_context(self._raw())
            start = stream.read(8)
            stream.seek(0)
            if start.startswith(_ZIP) and (member := self._only_member(stream)):
                stream = stack.enter_context(member)
            for signatures, unpack in _UNPACKERS.items():
                if start.startswith(signatures):
                    stream = stack.enter_context(unpack(stream))
            yield stream

    def whole(self) -> Path | bytes:
        """What to hand to a library that needs to seek."""
        if not self.packed:
            return self.content
        with self.open() as stream:
            return stream.read()

    def format(self, read: ReadOptions) -> str:
        """The format asked for, else the one that the first bytes or the name show."""
        if not isinstance(self.content, Path | bytes):
            return "database"
        head = self.head()
        signed = (kind for signature, kind in _SIGNATURES.items() if re.match(signature, head))
        guess = "json" if re.match(rb"[\xef\xbb\xbf\s]*(\{|\[[{\n])", head) else "csv"
        return read.format or next(signed, None) or format_by_ending(PurePath(self.name)) or guess

    def _stamp(self) -> tuple[int, int]:
        if not isinstance(self.content, Path):
            return len(self.content) if isinstance(self.content, bytes) else 0, 0
        with blaming(self.name):
            return (status := self.content.stat()).st_size, status.st_mtime_ns

    def _raw(self) -> IO[bytes]:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(16)

    def _only_member(self, stream: IO[bytes]) -> IO[bytes] | None:
        """The one file in a zip archive, or None if the archive is a workbook."""
        archive = zipfile.ZipFile(stream)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            stream.seek(0)
            return None
        names = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{self.name} holds {listed(names)}. Unpack it, and give one table.")
        with blaming(self.name, RuntimeError):  # Raised for a password.
            return archive.open(names[0])
