"""Slow, plain versions of the mathematics, which share no code with the product."""
