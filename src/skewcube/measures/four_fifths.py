"""The conventions of a fairness audit, which its table applies and its reports state."""

FOUR_FIFTHS = 0.8
# A smaller group is marked as small, and is not chosen as the reference.
LEAST_SHARE, LEAST_ROWS = 0.02, 30
# The table's part of alpha. The searches for contexts share the rest.
TABLE_SHARE = 0.9
