"""The multi-step framework: each step after normalisation is one matrix for each language."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from sinuhe.embeddings.vectors import unit_length
from sinuhe.errors import InputError
from sinuhe.progress import log

Side = Literal["source", "target"]
Normalization = Literal["unit", "center"]

_BLOCK_ROWS = 16_384
_SINGULAR = 1e-9  # a variance this far below the largest is rounding error
_RIDGE_FOR_FEW_PAIRS = 1.0
_RIDGE_FOR_SINGULAR = 1e-3


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Steps 0, 1, 3 and 4. Step 2 is always taken, and step 5 is `Mapping.reduced`."""

    normalization: tuple[Normalization, ...] = ()
    whitening: float = 0  # the covariance is raised to −whitening/2
    ridge: float = 0  # added to the covariance's diagonal, in units of the mean variance
    source_reweighting: float = 0  # exponents of the singular values
    target_reweighting: float = 0
    source_dewhitening: Side | None = None  # the language whose variance is restored
    target_dewhitening: Side | None = None
    tuned_reduction: bool = False  # the method as published tunes step 5 on the training dictionary

    def __post_init__(self) -> None:
        limits = {"whitening": 1, "ridge": 1e6, "source_reweighting": 4, "target_reweighting": 4}
        for name, limit in limits.items():
            if not 0 <= getattr(self, name) <= limit:
                raise InputError(f"{name} is {getattr(self, name)}. Use a number from 0 to {limit:g}.")
        for step in self.normalization:
            if step not in ("unit", "center"):
                raise InputError(f"{step!r} is not a normalisation. Use unit or center.")


_CENTRED = Recipe(normalization=("unit", "center"))

# The rows of the paper's Table 1.
METHODS = {
    "mikolov": Recipe(
        whitening=1, source_reweighting=1, source_dewhitening="target", target_dewhitening="target"
    ),
    "shigeto": Recipe(
        whitening=1, target_reweighting=1, source_dewhitening="source", target_dewhitening="source"
    ),
    "faruqui": replace(_CENTRED, whitening=1, tuned_reduction=True),
    "xing": Recipe(normalization=("unit",)),
    "zhang": Recipe(),
    "orthogonal": _CENTRED,
    "smith": Recipe(normalization=("unit",), tuned_reduction=True),
    "proposed": replace(
        _CENTRED, whitening=1, target_reweighting=1, source_dewhitening="source", target_dewhitening="target"
    ),
}


class Mapping(NamedTuple):
    """Normalised vectors times these matrices are in the shared space, best-matching components first."""

    source: np.ndarray  # float32[source dimensions, shared dimensions]
    target: np.ndarray  # float32[target dimensions, shared dimensions]

    def reduced(self, dimensions: int) -> "Mapping":
        """Step 5."""
        available = self.source.shape[1]
        if not 1 <= dimensions <= available:
            raise InputError(f"Cannot keep {dimensions} dimensions. Use a number from 1 to {available}.")
        return Mapping(self.source[:, :dimensions], self.target[:, :dimensions])


def normalize(matrix: np.ndarray, steps: tuple[Normalization, ...]) -> np.ndarray:
    """Step 0, in place, since the matrix may be most of the memory. A zero row stays zero."""
    present = matrix.any(axis=1)
    for step in steps:
        if step == "unit":
            unit_length(matrix, out=matrix)
        else:
            matrix -= (matrix.sum(axis=0, dtype=np.float64) / max(1, present.sum())).astype(matrix.dtype)
            matrix[~present] = 0
    return matrix


def fit(source: np.ndarray, target: np.ndarray, pairs: np.ndarray, recipe: Recipe) -> Mapping:
    """Steps 1 to 4 for normalised matrices, from `pairs` of their rows.

    If the dimensions differ, the shared space has the larger number, so that neither side loses any.
    """
    covariances = {
        "source": _product(source, pairs[:, 0], source, pairs[:, 0]),
        "target": _product(target, pairs[:, 1], target, pairs[:, 1]),
    }
    recipe = _regularised(recipe, list(covariances.values()), len(pairs))
    whitening = {side: _power(covariances[side], recipe.ridge, -recipe.whitening / 2) for side in covariances}
    cross = whitening["source"] @ _product(source, pairs[:, 0], target, pairs[:, 1]) @ whitening["target"]
    left, correlations, right = np.linalg.svd(cross)
    shared = max(cross.shape)
    rotations = {"source": _widened(left, shared), "target": _widened(right.T, shared)}
    correlations = np.pad(correlations, (0, shared - len(correlations)))

    def transformation(side: Side, reweighting: float, dewhitening: Side | None) -> np.ndarray:
        matrix = whitening[side] @ rotations[side] * correlations**reweighting
        if dewhitening is not None:
            inverse = _power(covariances[dewhitening], recipe.ridge, recipe.whitening / 2)
            matrix = matrix @ rotations[dewhitening].T @ inverse @ rotations[dewhitening]
        return matrix.astype(np.float32)

    return Mapping(
        transformation("source", recipe.source_reweighting, recipe.source_dewhitening),
        transformation("target", recipe.target_reweighting, recipe.target_dewhitening),
    )


def _product(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """left[left_rows]ᵀ · right[right_rows], in float64 and in blocks."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for first in range(0, len(left_rows), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        total += left[left_rows[block]].astype(np.float64).T @ right[right_rows[block]].astype(np.float64)
    return total


def _regularised(recipe: Recipe, covariances: list[np.ndarray], pairs: int) -> Recipe:
    """Whitening divides by each direction's variance, so none may be zero."""
    if not recipe.whitening or recipe.ridge:
        return recipe
    spectra = [np.linalg.eigvalsh(covariance) for covariance in covariances]
    if all(variances[0] > _SINGULAR * variances[-1] for variances in spectra):
        return recipe
    dimensions = max(len(covariance) for covariance in covariances)
    # Many pairs that miss a direction are a property of the vectors, and not a lack of evidence.
    ridge = _RIDGE_FOR_FEW_PAIRS if pairs <= 2 * dimensions else _RIDGE_FOR_SINGULAR
    log.warning(
        "The dictionary's %d pairs do not span the %d dimensions, so whitening is regularised "
        "with a ridge of %g. More pairs, or --self-learning, will map better.",
        *(pairs, dimensions, ridge),
    )
    return replace(recipe, ridge=ridge)


def _power(covariance: np.ndarray, ridge: float, exponent: float) -> np.ndarray:
    if exponent == 0 or not covariance.any():
        return np.eye(len(covariance))
    variances, directions = np.linalg.eigh(covariance)
    variances = variances.clip(0) + ridge * variances.mean()
    return directions * variances**exponent @ directions.T


def _widened(matrix: np.ndarray, columns: int) -> np.ndarray:
    return np.pad(matrix, ((0, 0), (0, columns - matrix.shape[1])))
