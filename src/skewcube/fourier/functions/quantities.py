"""Numbers and arrays that say whether they are exact or estimated."""

from typing import Any, Self

import numpy as np


class _Evidence:
    """What stands behind a value. An exact one has no samples, and is its own interval."""

    samples: int = 0
    confidence: float = 1.0
    _interval: tuple[Any, Any] | None = None

    @property
    def exact(self) -> bool:
        """Whether the value was computed in full, up to floating-point rounding."""
        return self._interval is None

    @property
    def interval(self) -> tuple[Any, Any]:
        """The lower and upper ends between which the truth lies, with chance `confidence`."""
        return self._interval or (self, self)

    def within(self, low: Any, high: Any, samples: int, confidence: float) -> Self:
        """Mark this value as an estimate."""
        self._interval, self.samples, self.confidence = (low, high), samples, confidence
        return self

    def _remark(self) -> str:
        low, high = self.interval
        ends = f"{low:.4g} to {high:.4g}" if np.ndim(low) == 0 else "see .interval"
        return f"(estimated: {ends}, {100 * self.confidence:g}% sure, {self.samples:,} samples)"


class Quantity(float, _Evidence):
    """A float with `.exact`, `.interval`, `.confidence` and `.samples`."""

    def __repr__(self) -> str:
        return float.__repr__(self) if self.exact else f"{float(self):.4g} {self._remark()}"

    def __str__(self) -> str:
        return float.__repr__(self)


class Degree(int, _Evidence):
    """An int with `.exact`, `.interval`, `.confidence` and `.samples`."""

    def __repr__(self) -> str:
        return str(self) if self.exact else f"{self!s} {self._remark()}"

    def __str__(self) -> str:
        return int.__repr__(self)


class Quantities(np.ndarray, _Evidence):
    """An array of quantities, whose intervals all hold at once. Arithmetic gives a plain array."""

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Quantities) and not source.exact and self.dtype == np.float64:
            # A copy or a view may have moved its items, so it gets an interval that covers any.
            low, high = source.interval
            ends = low.min(initial=1.0), high.max(initial=-1.0)
            low, high = (np.broadcast_to(end, self.shape) for end in ends)
            self.within(low, high, source.samples, source.confidence)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        return np.asarray(result) if isinstance(result, Quantities) else result

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if self.dtype != np.float64:  # Such as the positions that argsort gives.
            return part
        result = part.view(Quantities) if isinstance(part, np.ndarray) else Quantity(part)
        if self.exact:
            return result
        low, high = self.interval
        return result.within(low[key], high[key], self.samples, self.confidence)

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> Any:
        return exact_array, (np.asarray(self),), vars(self)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        return repr(np.asarray(self)) + ("" if self.exact else f" {self._remark()}")

    def __str__(self) -> str:
        return str(np.asarray(self))


def exact_array(values: Any) -> Quantities:
    """Exact values, without a copy."""
    return np.asarray(values, np.float64).view(Quantities)
