"""A text file of any encoding as chunks of UTF-8, or as lines."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from typing import IO

lazy import chardet

from skewcube.errors import InputError, LimitError
from skewcube.io.files import File
from skewcube.io.options import spelled

MAX_LINE_CHARACTERS = 16_000_000
FIRST_CHUNK_BYTES = 1 << 18
CHUNK_BYTES = 1 << 24

# With more code pages to choose from, a lone £ in Western text comes out as something else.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932 cp949 gb18030"
_LINE_BYTES = 1 << 12


class Decoder:
    """Reads a file as UTF-8. Its encoding is settled by the first bytes that are not ASCII."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.encoding = file, encoding
        self.notes: list[str] = []

    def chunks(self) -> Iterator[bytes]:
        decoder = None
        with self.file.open() as stream:
            size, mark = FIRST_CHUNK_BYTES, codecs.BOM_UTF8
            try:
                while chunk := _read_lines(stream, size):
                    if self.encoding is None and (not chunk.isascii() or 0 in chunk[:2]):
                        self._detect(chunk)
                    if self.encoding is not None:
                        decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                        text = decoder.decode(chunk)
                        chunk = chunk if self.encoding == "utf-8" else text.encode()
                    yield chunk.removeprefix(mark)
                    size, mark = CHUNK_BYTES, b""
                if decoder is not None:
                    decoder.decode(b"", final=True)
            except UnicodeError as error:
                raise InputError(
                    f"{self.file.name} is not all {self.encoding} text. If it is a table in text, "
                    f"name its encoding, as in {spelled('encoding', 'cp1252')}."
                ) from error

    def lines(self) -> Generator[str]:
        """Each line with its ending, which may be a bare carriage return."""
        rest = ""
        for text in codecs.iterdecode(self.chunks(), "utf-8"):
            lines = io.StringIO(rest + text, newline="").readlines()
            if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
                raise LimitError(
                    f"{self.file.name} has a line past the limit of {MAX_LINE_CHARACTERS:,} "
                    "characters. Check that it is a table with one row to a line."
                )
            rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
            yield from lines
        if rest:
            yield rest

    def _detect(self, chunk: bytes) -> None:
        start = max(0, re.match(rb"[\1-\x7f]*", chunk).end() - _LINE_BYTES)  # type: ignore[union-attr]
        found = chardet.detect(chunk[start:], include_encodings=_ENCODINGS.split())["encoding"]
        self.encoding = codecs.lookup(found or "utf-8").name
        if not self.encoding.startswith("utf"):
            self.notes.append(
                f"The text is not UTF-8, and was read as {found}. If letters look wrong, name the "
                f"encoding, as in {spelled('encoding', 'cp1250')}."
            )


def _read_lines(stream: IO[bytes], size: int) -> bytes:
    """This many bytes, and the rest of their last line unless that is long."""
    if not isinstance(stream, io.BufferedReader):
        return stream.read(size) + stream.readline(_LINE_BYTES)
    # Looking ahead spares a copy of them all.
    start = stream.tell()
    stream.seek(start + size)
    size += len(stream.readline(_LINE_BYTES))
    stream.seek(start)
    return stream.read(size)
