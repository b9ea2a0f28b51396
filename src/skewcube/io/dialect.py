"""How a text file separates and quotes its cells."""

import csv
import re
from contextlib import closing, suppress
from itertools import islice

from skewcube.errors import OptionError
from skewcube.io.decoding import Decoder
from skewcube.io.options import SEPARATORS, ReadOptions

_HEAD_LINES, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 600, 1 << 23


def find_dialect(decoder: Decoder, read: ReadOptions) -> tuple[str, str, str | None]:
    """The separator, the quote, and the escape character if there is one."""
    with closing(decoder.lines()) as lines:
        filled = filter(str.strip, islice(lines, max((read.header_row or 1) - 1, 0), None))
        head = "".join(line.rstrip("\r\n") + "\n" for line in islice(filled, _HEAD_LINES))
    seen = "'" if re.match(rf"'[^'\n]*'[{SEPARATORS}]", head) else '"'
    quote = seen if read.quote is None else read.quote
    escape = "\\" if re.search(rf'[\n{SEPARATORS}]"[^"\n]*\\"[^{SEPARATORS}"\n]', head) else None
    stated = re.match(r'"?sep=([ -~\t])"?\n', head)
    separator = read.separator or (stated and stated[1]) or _likely_separator(head, quote)
    if separator == read.quote:
        raise OptionError(f"quote cannot be {quote!r}, which separates the cells.")
    # A character plays one part, and what was only guessed gives way.
    quote = "" if quote == separator else quote
    return separator, quote, None if escape in (separator, quote) else escape


def _likely_separator(head: str, quote: str) -> str:
    # Only what lies outside quotes can separate. The last rows repeat, to outweigh any titles.
    bare = re.sub("{0}[^{0}]*{0}".format(re.escape(quote)), "", head) if quote else head
    rows = re.sub(f"[^{SEPARATORS}\n]+", "x", bare).split("\n")[:-1]
    room = _SAMPLE_CHARACTERS // (sum(map(len, rows)) + 1)
    rows += rows[len(rows) // 2 :] * min(2 * _SAMPLE_LINES // (len(rows) + 1), room)
    sniffer, separator = csv.Sniffer(), ","
    sniffer.preferred = list(SEPARATORS)
    with suppress(csv.Error):  # No separator divides the rows alike.
        separator = sniffer.sniff("\n".join(rows), SEPARATORS).delimiter
    return separator
