"""The lecture's bounds that apply to one function, each beside the measured value."""

from dataclasses import dataclass

from skewcube.fourier import bounds
from skewcube.fourier.functions.analysis import Analysis
from skewcube.fourier.functions.circuits import Circuit
from skewcube.fourier.functions.closed import Majority, Tribes
from skewcube.fourier.functions.forms import Form
from skewcube.fourier.functions.formulas import Halfspace
from skewcube.fourier.functions.quantities import Degree, Quantity
from skewcube.fourier.functions.trees import Tree
from skewcube.runtime.arguments import real


@dataclass(frozen=True)
class Bound:
    """A measured quantity, and what the lecture says of it."""

    quantity: str
    measured: Quantity | Degree
    bound: float
    source: str

    @property
    def order_only(self) -> bool:
        """Whether `bound` is only an order of growth, which the measured value may pass."""
        return isinstance(self.bound, bounds.OrderOfGrowth)

    def __str__(self) -> str:
        measured = f"{self.measured:.4g}" if self.measured.exact else repr(self.measured)
        limit = f"at most {self.bound:.4g}"
        if self.order_only:
            limit = f"of order {self.bound:.4g}, but the constant is unknown"
        return f"{self.quantity}: {measured}, {limit} ({self.source})"


def bounds_beside_measures(function: Analysis, form: Form, epsilon: float) -> list[Bound]:
    """The bounds for the function's form, then the one that holds for every function."""
    epsilon = real("epsilon", epsilon, most=0.5)
    degree = f"degree of {epsilon:g}-concentration", function.concentration_degree(epsilon)
    noise = f"noise sensitivity at {epsilon:g}", function.noise_sensitivity(epsilon)
    rows = []
    if isinstance(form, Tree):
        rows.append(Bound(*degree, bounds.tree_degree(form.depth), "tree depth, Section 2.1"))
    if isinstance(form, Circuit | Tribes):
        growth = bounds.circuit_degree(max(form.size, 1), max(form.depth, 1), epsilon)
        rows.append(Bound(*degree, growth, "LMN, Theorem 4"))
    if isinstance(form, Halfspace):
        rows.append(Bound(*degree, bounds.halfspace_degree(epsilon), "halfspaces, Theorem 5"))
        rows.append(Bound(*noise, bounds.peres_noise_sensitivity(epsilon), "Peres, Theorem 6"))
    if isinstance(form, Majority):
        rows.append(Bound(*noise, bounds.majority_noise_sensitivity(epsilon), "Section 3.3"))

    cut = min(function.n, int(1 / (2 * epsilon)))
    limit = bounds.tail_from_noise_sensitivity(min(1.0, noise[1].interval[1]), epsilon, cut)
    weights = function.weight_by_degree()
    if weights.exact:
        tail = Quantity(weights[cut + 1 :].sum())
        rows.append(Bound(f"weight above degree {cut}", tail, limit, "from noise sensitivity"))
    else:
        # That weight is out of the samples' reach, so the bound is turned round into a degree.
        needed = function.concentration_degree(limit)
        name = f"degree of {limit:.3g}-concentration"
        rows.append(Bound(name, needed, cut, "from noise sensitivity"))
    return rows
