"""Tuning of the decoders' feature weights."""
