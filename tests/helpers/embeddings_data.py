"""Made-up vector spaces with a known mapping."""

import numpy as np

from sinuhe.embeddings import Vectors
from sinuhe.embeddings.vectors import unit_length


def rotation(random, rows, columns=None):
    """Orthonormal rows."""
    columns = columns or rows
    return np.linalg.qr(random.normal(size=(columns, columns)))[0][:rows]


def planted(words=400, dimensions=12, target_dimensions=None, noise=0.02, seed=0):
    """Row n of the target is row n of the source, rotated and a little disturbed."""
    random = np.random.default_rng(seed)
    source = random.normal(size=(words, dimensions)) * np.linspace(0.6, 1.5, dimensions)
    target = source @ rotation(random, dimensions, target_dimensions)
    target += noise * random.normal(size=target.shape)
    return source.astype(np.float32), target.astype(np.float32)


def diagonal(count):
    return np.column_stack([np.arange(count)] * 2)


def named(prefix, matrix):
    return Vectors([f"{prefix}{row}" for row in range(len(matrix))], matrix)


def share_recovered(source, target, mapping):
    cosines = unit_length(source @ mapping.source) @ unit_length(target @ mapping.target).T
    return (cosines.argmax(axis=1) == np.arange(len(source))).mean()
