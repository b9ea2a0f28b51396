"""The low-degree algorithm: every term up to a degree, fitted to rows of bits."""
