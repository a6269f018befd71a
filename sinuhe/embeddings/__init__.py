"""Bilingual mappings of word vectors (Artetxe, Labaka and Agirre 2018), and retrieval in the shared space."""

from sinuhe.embeddings.dictionary import index_pairs, read_dictionary
from sinuhe.embeddings.evaluation import evaluate, tune_dimensions, tune_inverse_temperature
from sinuhe.embeddings.files import read_vectors, write_vectors
from sinuhe.embeddings.mapping import METHODS, Mapping, Recipe, fit, normalize
from sinuhe.embeddings.retrieval import Retrieval, retrieve
from sinuhe.embeddings.self_learning import identical_pairs, self_learn
from sinuhe.embeddings.vectors import Vectors

__all__ = [
    "METHODS",
    "Mapping",
    "Recipe",
    "Retrieval",
    "Vectors",
    "evaluate",
    "fit",
    "identical_pairs",
    "index_pairs",
    "normalize",
    "read_dictionary",
    "read_vectors",
    "retrieve",
    "self_learn",
    "tune_dimensions",
    "tune_inverse_temperature",
    "write_vectors",
]
