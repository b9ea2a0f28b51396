"""Circuits of AND, OR and NOT gates (the lecture's Section 2.2). True is −1."""

from typing import Any

import numpy as np

from skewcube.errors import InputError
from skewcube.fourier.checks import enough_variables, variable_set
from skewcube.fourier.functions.forms import Form
from skewcube.runtime.arrays import Bits

_GATES = ("and", "or", "not")
_WIRE_BYTES = 1 << 26


class Circuit(Form):
    """Nested ("and", ...), ("or", ...) and ("not", x) tuples over variables, True and False.

    `size` and `depth` count AND and OR gates. A tuple that is used twice is one gate.
    """

    kind = "circuit"

    def __init__(self, circuit: Any, n: int | None) -> None:
        # Each wire is a constant, a variable, or a gate over earlier wires.
        self._wires: list[tuple[str, Any]] = []
        depths: list[int] = []
        places: dict[int, int] = {}
        opened: set[int] = set()
        pending = [(circuit, False)]
        while pending:
            node, ready = pending.pop()
            if id(node) in places:
                continue
            name, content = _read(node)
            depth = 0
            if name in _GATES and not ready:
                if id(node) in opened:
                    raise InputError("A gate of the circuit feeds itself. Remove the loop.")
                opened.add(id(node))
                pending += [(node, True), *((child, False) for child in content)]
                continue
            if name in _GATES:
                content = [places[id(child)] for child in content]
                depth = max((depths[wire] for wire in content), default=0) + (name != "not")
            places[id(node)] = len(self._wires)
            self._wires.append((name, content))
            depths.append(depth)
        self.depth = depths[-1]
        self.size = sum(name in ("and", "or") for name, _ in self._wires)
        used = (content for name, content in self._wires if name == "variable")
        super().__init__(enough_variables(n, max(used, default=-1)))

    def evaluate(self, inputs: Bits) -> Bits:
        step = 8 * max(1, _WIRE_BYTES // len(self._wires))
        blocks = [self._run(inputs[at : at + step]) for at in range(0, len(inputs), step)]
        return np.concatenate([np.empty(0, bool), *blocks])

    def _run(self, inputs: Bits) -> Bits:
        """Every gate in turn, on eight rows to a byte."""
        columns = np.packbits(np.ascontiguousarray(inputs.T), axis=1)
        wires = np.empty((len(self._wires), columns.shape[1]), np.uint8)
        for wire, (name, content) in zip(wires, self._wires, strict=True):
            if name == "constant":
                wire[:] = 255 * content
            elif name == "variable":
                wire[:] = columns[content]
            elif name == "not":
                np.invert(wires[content[0]], out=wire)
            else:
                gate = np.bitwise_and if name == "and" else np.bitwise_or
                gate.reduce(wires[content], axis=0, out=wire)
        return np.unpackbits(wires[-1], count=len(inputs)).view(bool)


def _read(node: Any) -> tuple[str, Any]:
    if isinstance(node, bool | np.bool_):
        return "constant", bool(node)
    if isinstance(node, int | np.integer):
        return "variable", variable_set([node])[0]
    name = node[0] if isinstance(node, tuple | list) and node else None
    if not isinstance(name, str) or name.lower() not in _GATES:
        raise InputError(
            "Each part of a circuit must be a variable's number, True, False, or a tuple that "
            f"starts with 'and', 'or' or 'not', but one is {name if name is not None else node!r}."
        )
    if name.lower() == "not" and len(node) != 2:
        raise InputError(f"A 'not' gate takes one input, but one has {len(node) - 1}.")
    return name.lower(), node[1:]
