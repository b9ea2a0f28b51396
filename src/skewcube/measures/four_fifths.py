"""The conventions of a fairness audit, which its table applies and its reports state."""

FOUR_FIFTHS = 0.8
# A smaller group is marked as small, and is not chosen as the reference.
LEAST_SHARE, LEAST_ROWS = 0.02, 30
# The table's part of alpha. The searches for contexts share the rest.
TABLE_SHARE = 0.9


def is_beyond(ratio: float, higher_harms: bool) -> bool:
    """Whether a ratio is past four fifths on the harmful side. Exactly four fifths is not."""
    line = FOUR_FIFTHS * (1 - 1e-9)
    return ratio > 1 / line if higher_harms else ratio < line
