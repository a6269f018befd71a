"""Flat arrays, and the means to compile loops over them."""
