"""Keeping the password of a database's address out of everything that is shown."""

import re
from typing import TypeGuard
from urllib.parse import unquote

_HIDDEN = "***"
# To the last @, since passwords often hold characters that should have been escaped.
_PASSWORD = re.compile(r"://[^:/]*:(.*)@|(?:pass|pwd|secret|token)\w*(?:=|%3D)([^&]*)", re.I | re.S)


def is_address(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(re.match(r"[\w+]{2,}://", value))


def public_address(address: str) -> str:
    """An address without its user, its password and its parameters.

    >>> public_address("postgresql://ann:p@ss@db.example/shop?sslpassword=x")
    'postgresql://db.example/shop'
    """
    scheme, _, rest = address.partition("://")
    place = re.split(r"[?;]\w+=", rest)[0].rpartition("@")[2]
    # A password that holds what looks like a parameter leaves no part that is surely public.
    return f"{scheme}://{without_passwords(place, address) if '@' in rest else place}"


def without_passwords(text: str, address: object) -> str:
    """Text without any piece of the password in `address`, which a driver may have split."""
    if not isinstance(address, str):
        return text
    secrets = [match[1] or match[2] or "" for match in _PASSWORD.finditer(address)]
    secrets += map(unquote, list(secrets))
    pieces = {piece for secret in secrets for piece in (secret, *re.split("[@/:?#=;]", secret))}
    for piece in sorted(pieces - {""}, key=len, reverse=True):
        edge = r"\b" * (len(piece) < 4 and piece.isalnum())  # Or little would be left to read.
        text = re.sub(f"{edge}{re.escape(piece)}{edge}", _HIDDEN, text)
    return text


class Address(str):
    """An address that prints as its public part. `whole` is for the driver alone."""

    whole: str

    @classmethod
    def of(cls, address: str) -> Address:
        shown = cls(public_address(address))
        shown.whole = getattr(address, "whole", address)
        return shown
