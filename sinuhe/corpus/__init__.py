"""Pairs as arrays: numbering, holding out, and the memory."""
