"""The Boolean Fourier toolkit's loops."""
