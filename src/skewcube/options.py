"""Every option of a search, declared once for the library, the command line and `help`."""

from argparse import BooleanOptionalAction
from collections.abc import Callable, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import partial
from inspect import Parameter, cleandoc, signature
from numbers import Real
from re import fullmatch
from textwrap import fill
from typing import Any

from skewcube.errors import OptionError, choices
from skewcube.runtime.arguments import one_of, real, whole

MINIMALITIES = ("relative", "fixed", "none")
DIRECTIONS = ("both", "higher", "lower", "worse", "better")
METHODS = ("auto", "exhaustive", "fourier")

_BYTES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def _option(
    default: Any, text: str, check: Callable[[str, Any], Any] | None = None, **flag: Any
) -> Any:
    """`flag` holds what argparse needs, or `flag=None` where the command line has its own way."""
    return field(default=default, metadata={"help": text, "check": check, "flag": flag})


def _choice(known: tuple[str, ...], text: str) -> Any:
    return _option(known[0], text, partial(one_of, known=known), choices=known)


def _count(least: int) -> Callable[[str, Any], int]:
    return partial(whole, least=least, most=2**63 - 1)


def _or_none(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


def _size(name: str, size: Any) -> float:
    if isinstance(size, Real) and not isinstance(size, bool) and float(size) >= 0:
        return float(size)
    if match := fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", str(size).lower()):
        return float(match[1]) * _BYTES[match[2]]
    raise OptionError(f"{name} must be a number of bytes, or a size such as '2GB', not {size!r}.")


def yes_or_no(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _alpha(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


_alpha.__name__ = "alpha"  # argparse names the type in its message.
_SHARE = partial(real, least=0, most=1)


@dataclass(frozen=True, kw_only=True)
class _Group:
    def __post_init__(self) -> None:
        for own in fields(self):
            if check := own.metadata["check"]:
                object.__setattr__(self, own.name, check(own.name, getattr(self, own.name)))

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Any:
        """This group, with those of the given options that belong to it."""
        return cls(**{name: given[name] for name in cls.__dataclass_fields__ if name in given})


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(_Group):
    """Columns."""

    columns: Any = _option(None, "use only these columns", many=True)
    exclude: Any = _option(None, "leave these columns out", many=True)
    categorical: Any = _option(None, "take these numbers or dates value by value", many=True)
    bins: Any = _option(
        8,
        "the most bins for numbers and dates; in Python, {'age': [25, 45], 'pay': 16} sets cuts "
        "or a number for some columns",
        type=int,
        metavar="N",
    )


@dataclass(frozen=True, kw_only=True)
class Options(_Group):
    """What is reported, and how it is looked for."""

    depth: int = _option(
        3,
        "the most conditions in a subgroup; if none is given, 2 where 3 would take long",
        _count(1),
        type=int,
        metavar="N",
    )
    min_skew: float = _option(
        0.2,
        "the least gap from what is expected, as a share of the measure's scale",
        real,
        type=float,
        metavar="X",
    )
    margin: float = _option(
        0.2,
        "the share of a subgroup's gap that no parent may explain",
        _SHARE,
        type=float,
        metavar="X",
    )
    alpha: float | None = _option(
        0.05,
        "the most chance of any false finding; none takes the rows as the whole population",
        _or_none(partial(real, most=1)),
        type=_alpha,
        metavar="P",
    )
    min_support: float = _option(
        0.001, "the least share of the rows", _SHARE, type=float, metavar="SHARE"
    )
    minimality: str = _choice(MINIMALITIES, "how a parent hides its children")
    direction: str = _choice(
        DIRECTIONS, "which side of the expected value to report; an audit also knows which is worse"
    )
    sharpen: bool = _option(
        True,
        "also look off the grid of bins: at single values, exact cuts and sets of values",
        yes_or_no,
        action=BooleanOptionalAction,
    )
    method: str = _choice(METHODS, "the route; auto goes by estimated cost")
    seed: int = _option(0, "for random samples", _count(0), type=int, metavar="N")
    time_limit: float | None = _option(
        None,
        "stop after this many seconds, with the depths that were finished",
        _or_none(real),
        type=float,
        metavar="SECONDS",
    )


@dataclass(frozen=True, kw_only=True)
class RowOptions(_Group):
    """What each row stands for."""

    counts: Any = _option(None, "the column of how many times each row occurs", metavar="NAME")
    weights: Any = _option(None, "the column of survey weights", metavar="NAME")
    unit: Any = _option(
        "auto",
        "the columns, such as a person's id or a date, whose rows may move together; auto finds "
        "them, and none takes rows as independent",
        many=True,
    )


@dataclass(frozen=True, kw_only=True)
class Resources(_Group):
    """How to read the rows, and what to count them with."""

    threads: int | None = _option(
        None, "the most threads; by default, every core", _or_none(_count(1)), type=int, metavar="N"
    )
    memory_limit: Any = _option(
        None,
        "the memory for encoded rows, such as 2GB; the rest go to disk",
        _or_none(_size),
        metavar="SIZE",
    )
    client: Any = _option(
        None, "run on this Dask client or scheduler", flag="--scheduler", metavar="ADDRESS"
    )
    read: Any = _option(None, "a ReadOptions, to settle an ambiguous file", flag=None)


GROUPS = (ColumnOptions, Options, RowOptions, Resources)


def declared(*groups: Any) -> Iterator[Field[Any]]:
    """The options of some groups, or of all."""
    return (own for group in groups or GROUPS for own in fields(group))


def require_known(call: str, given: Mapping[str, Any], *groups: Any) -> None:
    known = [own.name for own in declared(*groups)]
    for name in sorted(given.keys() - known):
        raise OptionError(f"{call} has no option {name!r}. {choices(name, known, 25)}")


def with_options[Call: Callable[..., Any]](call: Call) -> Call:
    """Spell out a function's `**options` in its signature and its docstring."""
    shown = signature(call)
    own = [one for one in shown.parameters.values() if one.kind != one.VAR_KEYWORD]
    own += [Parameter(one.name, Parameter.KEYWORD_ONLY, default=one.default) for one in declared()]
    lines = [
        fill(
            f"{one.name}: {one.metadata['help'][0].upper()}{one.metadata['help'][1:]}.",
            92,
            initial_indent="    ",
            subsequent_indent="        ",
        )
        for one in declared()
    ]
    call.__signature__ = shown.replace(parameters=own)  # type: ignore[attr-defined]
    call.__doc__ = "\n".join([cleandoc(call.__doc__ or ""), "", "Options:", *lines])
    return call
