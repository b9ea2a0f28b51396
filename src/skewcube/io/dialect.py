"""How a text file separates and quotes its cells."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import PurePath

from skewcube.errors import InputError
from skewcube.io.decoding import Decoder
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.table import listed

_SEPARATORS = ",;\t|"
_DIALECT_LINES, _DIALECT_CHARACTERS = 40, 1 << 13


def find_dialect(decoder: Decoder, read: ReadOptions) -> tuple[str, str, str | None]:
    """The separator ("" for a lone column), the quote, and the escape character if any."""
    name = decoder.file.name
    with closing(decoder.lines()) as lines:
        skipped = max((read.header_row or 1) - 1, 0)
        head = _up_to(
            islice((x for x in islice(lines, skipped, None) if x.strip()), _DIALECT_LINES)
        )
    quote = '"' if read.quote is None else read.quote
    sample = "".join(line[:_DIALECT_CHARACTERS].rstrip("\r\n") + "\n" for line in head)
    if stated := re.match(r'"?sep=([ -~\t])"?\n', sample):
        return read.separator or stated[1], quote, None
    # A separator divides most lines. The commas in a title, or in a few values, do not.
    common = [c for c in _SEPARATORS if 2 * sum(c in line for line in head) > len(head)]
    present = [c for c in _SEPARATORS if head and c in head[0]]
    candidates = [read.separator] if read.separator else common or present
    if len(candidates) <= 1 and not re.search(r"""\\["',]|^'""", sample):
        return "".join(candidates), quote, None

    from clevercsv import Detector

    dialect = Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    separator = dialect.delimiter if dialect else ""
    if len(candidates) > 1 and not separator:
        if ".tsv" not in PurePath(name.lower()).suffixes or "\t" not in candidates:
            raise InputError(
                f"The cells of {name} may be separated by any of {listed(candidates)}. "
                f"Say which, as in {spelled('separator', candidates[0])}."
            )
        separator = "\t"
    if read.quote is None and dialect and dialect.quotechar == "'" and sample.startswith("'"):
        quote = "'"
    escaped = dialect and dialect.escapechar == "\\" and re.search(r'\\"[^,;\t|\n]', sample)
    return separator or "".join(candidates), quote, "\\" if escaped else None


def _up_to(lines: Iterator[str]) -> list[str]:
    """Enough lines to show the dialect: at least three, and no more than a small sample."""
    head: list[str] = []
    for line in lines:
        head.append(line)
        if len(head) >= 3 and sum(map(len, head)) > _DIALECT_CHARACTERS:
            break
    return head
