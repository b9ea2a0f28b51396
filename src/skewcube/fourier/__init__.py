"""Boolean Fourier analysis."""
