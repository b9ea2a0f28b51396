"""What the finders' steps cost on one core, in seconds. Plans compare by these alone."""

# Scanning.
TILE_WORD = 3e-11
"""One word of one set, in a register tile."""
TILE_SET = 2e-10
"""Testing one set after its tile."""
SUBSET_SUM = 1e-10
"""Adding one subset's term for one set."""
LONE_WORD = 7e-11
"""One word of one column of a set that is counted alone."""
SURVIVOR = 2e-8
"""Taking one set out of a tile, or through one more stage."""
GATHER_BIT = 3e-10
"""Copying one sampled row of one column."""
COPY_WORD = 1e-9
"""Moving one word into a panel or a table."""

# Hashing.
NEAR_BUCKET = 1.5e-9
"""Storing or probing one half, while the table fits in NEAR_BYTES."""
FAR_BUCKET = 3e-9
NEAR_BYTES = 1 << 20
CLEAR_BUCKET = 1e-10
COLLISION = 4e-9

# Matrix products.
MULTIPLY_ADD = 2e-11
ARRAY_CELL = 1e-9
"""One cell of one elementwise array operation."""

# Python.
ROUND = 1e-4
"""Setting up one round of hashing or multiplying."""
CANDIDATE = 1e-7
"""Handing over one set that a round found."""
RECURSION_CELL = 4.5e-7
"""One subcube of one set that the recursion visits."""

LONGEST = 1e6
"""A search that would take longer than this, about 12 days, is refused."""
