"""Calling the service from Python. Nothing here imports NumPy, Numba or Flask."""
