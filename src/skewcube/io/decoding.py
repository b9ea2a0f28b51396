"""A text file of any encoding as chunks of UTF-8, or as lines."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from itertools import islice
from typing import IO

from skewcube.errors import InputError, LimitError
from skewcube.io.files import File
from skewcube.io.options import spelled

MAX_LINE_CHARACTERS = 16_000_000
FIRST_CHUNK_BYTES = 1 << 18
CHUNK_BYTES = 1 << 23

# In order of preference. A wider list makes short Western text come out as something else.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_UNMARKED_UTF16 = ["utf_16_le", "utf_16_be"]
_LINE_BYTES = 1 << 12
_MOST_CHAOS = 0.5


class Decoder:
    """Reads a file as UTF-8. Its encoding is settled by the first bytes that are not ASCII."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding
        self._given = encoding is not None

    @property
    def notes(self) -> list[str]:
        if self._given or self.encoding != "cp1252":
            return []
        return [
            "The text is not UTF-8, and was read as Windows-1252. If letters look wrong, name "
            f"the encoding, as in {spelled('encoding', 'cp1250')}."
        ]

    def chunks(self) -> Iterator[bytes]:
        decoder = None
        with self.file.open() as stream:
            chunk, first = stream.read(FIRST_CHUNK_BYTES), True
            try:
                while chunk:
                    wide = first and chunk[:4].count(0) >= 2
                    if self.encoding is None and (wide or not chunk.isascii()):
                        ending = b"" if wide else stream.readline(_LINE_BYTES)
                        chunk += ending
                        # Detection must not see half a character at the end of a long line.
                        cut = len(ending) == _LINE_BYTES
                        end = codecs.utf_8_decode(chunk, "ignore", not cut)[1]
                        self.encoding = self._detect(chunk[:end], wide)
                    if self.encoding is not None:
                        decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                        chunk = self._recoded(chunk, decoder)
                    yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
                    chunk, first = _next_chunk(stream), False
                if decoder is not None:
                    decoder.decode(b"", final=True)
            except UnicodeError as error:
                raise self._unreadable(f"is not all {self.encoding} text") from error

    def lines(self) -> Generator[str, None, None]:
        """Each line with its ending, which may be a bare carriage return."""
        decoder, rest = codecs.getincrementaldecoder("utf-8")(), ""
        for chunk in self.chunks():
            lines = io.StringIO(rest + decoder.decode(chunk), newline="").readlines()
            if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
                raise LimitError(
                    f"{self.file.name} has a line past the limit of {MAX_LINE_CHARACTERS:,} "
                    "characters. Check that it is a table with one row to a line."
                )
            rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
            yield from lines
        if rest:
            yield rest

    def _recoded(self, chunk: bytes, decoder: codecs.IncrementalDecoder) -> bytes:
        if self.encoding != "utf-8":
            return decoder.decode(chunk).encode()
        if not chunk.isascii() or decoder.getstate()[0]:
            decoder.decode(chunk)
        return chunk

    def _detect(self, chunk: bytes, wide: bool) -> str:
        from charset_normalizer import from_bytes

        marked = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if marked or wide:
            sample = chunk[:4096]
        else:
            sample = b"\n".join(islice((x for x in chunk.splitlines() if not x.isascii()), 200))
        known = _UNMARKED_UTF16 if wide and not marked else _ENCODINGS
        matches = from_bytes(sample, cp_isolation=known, threshold=99, preemptive_behaviour=False)
        fitting = {name: match for match in matches for name in match.could_be_from_charset}
        name = next(
            (name for name in (known if known is _ENCODINGS else fitting) if name in fitting), None
        )
        # Nearly any bytes decode as Windows-1252, but other scripts give long runs of nonsense.
        foreign = name == "cp1252" and fitting[name].chaos > _MOST_CHAOS
        if name is None or (foreign and re.search(rb"[\x80-\xff]{4}", sample)):
            raise self._unreadable("is not text in UTF-8, UTF-16 or Windows-1252")
        return codecs.lookup(name).name

    def _unreadable(self, problem: str) -> InputError:
        return InputError(
            f"{self.file.name} {problem}. If it is a table in text, name its encoding, as in "
            f"{spelled('encoding', 'cp1251')}."
        )


def _next_chunk(stream: IO[bytes]) -> bytes:
    """More bytes: whole lines if seeking is cheap, which spares their reader a copy."""
    if not isinstance(stream, io.BufferedReader):
        return stream.read(CHUNK_BYTES)
    start = stream.tell()
    stream.seek(start + CHUNK_BYTES)
    size = CHUNK_BYTES + len(stream.readline(_LINE_BYTES))
    stream.seek(start)
    return stream.read(size)
