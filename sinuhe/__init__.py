"""Phrase-based machine translation with a globally normalised biphrase model."""
