"""Boolean functions: the forms that they come in, and what can be measured of them."""
