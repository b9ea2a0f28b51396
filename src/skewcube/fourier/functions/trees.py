"""Decision trees, and their exact spectrum from their paths (the lecture's Section 2.1)."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from skewcube.errors import InputError, LimitError
from skewcube.fourier.bits import as_bits
from skewcube.fourier.checks import enough_variables, variable_set
from skewcube.fourier.functions.forms import Form
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arrays import Bits

# A node's variable, its child for +1 and its child for −1; or None for a leaf.
Split = Callable[[Any], tuple[int, Any, Any] | None]

_MOST_NODES = 1 << 20
_MOST_DEPTH = 1000
_MOST_TERM_WORK = 1 << 20


class Tree(Form):
    """Nested (variable, if +1, if −1) tuples, or a fitted scikit-learn tree."""

    kind = "decision tree"

    def __init__(self, tree: Any, n: int | None) -> None:
        if hasattr(tree, "fit"):
            split, values = _read_fitted(tree)
            leaves = values[self._flatten(0, split)]
            n = tree.n_features_in_ if n is None else n
        else:
            leaves = _leaf_bits(self._flatten(tree, _split_tuple))
        self._values = np.zeros(len(self._variables), bool)
        self._values[self._variables < 0] = leaves
        self.depth = int(self._depths.max())
        super().__init__(enough_variables(n, int(self._variables.max())))

    def _flatten(self, root: Any, split: Split) -> list[Any]:
        """Number the nodes, parents first, and return the leaves. A repeated test is dropped."""
        variables: list[int] = []
        children: list[list[int]] = []
        depths, leaves = [], []
        pending: list[tuple[Any, dict[int, int], list[int]]] = [(root, {}, [])]
        while pending:
            node, path, siblings = pending.pop()
            while (parts := split(node)) and parts[0] in path:
                node = parts[1 + path[parts[0]]]
            if len(variables) >= _MOST_NODES or len(path) > _MOST_DEPTH:
                raise LimitError(
                    f"A tree has at most {_MOST_NODES:,} nodes and depth {_MOST_DEPTH:,}. Prune it."
                )
            siblings.append(len(variables))
            variables.append(parts[0] if parts else -1)
            children.append([] if parts else [0, 0])
            depths.append(len(path))
            if parts:
                pending += [
                    (parts[1 + bit], {**path, parts[0]: bit}, children[-1]) for bit in (1, 0)
                ]
            else:
                leaves.append(node)
        self._variables, self._children = np.array(variables), np.array(children)
        self._depths = np.array(depths)
        return leaves

    def evaluate(self, inputs: Bits) -> Bits:
        nodes = np.zeros(len(inputs), np.intp)
        rows = np.arange(len(inputs))
        while len(rows := rows[self._variables[nodes[rows]] >= 0]):
            at = nodes[rows]
            nodes[rows] = self._children[at, inputs[rows, self._variables[at]].view(np.uint8)]
        return self._values[nodes]

    def terms(self, degree: int | None = None) -> Spectrum | None:
        return self._merge(degree) if degree is not None and self._terms is None else self._terms

    @cached_property
    def _terms(self) -> Spectrum | None:
        return self._merge(self.depth)

    def _merge(self, degree: int) -> Spectrum | None:
        """From the leaves up: a node is (plus + minus) / 2 + x·(plus − minus) / 2."""
        spectra: dict[int, dict[tuple[int, ...], float]] = {}
        work = 0
        for node, variable in reversed(list(enumerate(self._variables.tolist()))):
            if variable < 0:
                spectra[node] = {(): -1.0 if self._values[node] else 1.0}
                continue
            plus, minus = (spectra.pop(child) for child in self._children[node].tolist())
            work += len(plus) + len(minus)
            if work > _MOST_TERM_WORK:
                return None
            spectra[node] = merged = {}
            for key in plus | minus:
                first, second = plus.get(key, 0.0), minus.get(key, 0.0)
                if first != -second:
                    merged[key] = (first + second) / 2
                if first != second and len(key) < degree:
                    merged[tuple(sorted((*key, variable)))] = (first - second) / 2
        return Spectrum(spectra[0])

    def coefficient(self, variables: tuple[int, ...]) -> float:
        """A sum over the leaves whose paths test all of the variables, however deep the tree."""
        if self._terms is not None:
            return self._terms.get(variables, 0.0)
        tested = np.isin(self._variables, variables)
        seen, flips = np.zeros((2, len(tested)), np.int64)
        for depth in range(self.depth):
            nodes = np.flatnonzero((self._depths == depth) & (self._variables >= 0))
            for bit, below in enumerate(self._children[nodes].T):
                seen[below] = seen[nodes] + tested[nodes]
                flips[below] = flips[nodes] + tested[nodes] * bit
        leaves = (self._variables < 0) & (seen == len(variables))
        return float(np.sum((-1.0) ** (flips + self._values) * 0.5**self._depths, where=leaves))


def _split_tuple(node: Any) -> tuple[int, Any, Any] | None:
    if np.isscalar(node):
        return None
    if not isinstance(node, tuple | list) or len(node) != 3:
        raise InputError(
            "Each part of a tree must be a leaf (+1 or -1) or a tuple "
            f"(variable, subtree if +1, subtree if -1), not this {type(node).__name__}."
        )
    return variable_set(node[:1])[0], node[1], node[2]


def _leaf_bits(leaves: list[Any]) -> Bits:
    # Beside a −1, NumPy would turn True into 1, which means the opposite.
    if len({isinstance(leaf, bool | np.bool_) for leaf in leaves}) > 1:
        raise InputError("The tree's leaves mix Booleans and numbers. Use one coding throughout.")
    return as_bits(leaves, "leaves")


def _read_fitted(model: Any) -> tuple[Split, Bits]:
    """How a scikit-learn tree splits, and the value at each of its nodes."""
    tree = getattr(model, "tree_", None)
    if tree is None or tree.n_outputs != 1:
        raise InputError("tree must be one fitted scikit-learn decision tree with one output.")
    features, left, right = tree.feature, tree.children_left, tree.children_right
    inner = left >= 0
    cuts = set(tree.threshold[inner].tolist())
    if not (cuts <= {0.0} or cuts <= {0.5}):
        raise InputError(
            f"The tree splits at {sorted(cuts)[:5]}, so its features are not all bits (split at "
            "0.5) or all ±1 (split at 0). Fit it on Boolean features, with splitter='best'."
        )
    # The left child takes the lower value: a 0 bit, which is +1, or else −1.
    plus, minus = (left, right) if cuts == {0.5} else (right, left)

    def split(node: int) -> tuple[int, int, int] | None:
        return (int(features[node]), plus[node], minus[node]) if inner[node] else None

    if hasattr(model, "classes_"):
        return split, as_bits(model.classes_, "tree.classes_")[tree.value[:, 0].argmax(axis=1)]
    values = np.zeros(len(inner), bool)
    values[~inner] = as_bits(tree.value[~inner, 0, 0], "leaves")
    return split, values
