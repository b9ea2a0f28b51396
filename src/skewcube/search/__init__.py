"""Routes that propose sets of columns, and the one judge of their cubes."""
