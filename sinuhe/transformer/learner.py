"""One step of training, and the state that a checkpoint holds."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinuhe.transformer.batches import Batch
from sinuhe.transformer.muon import Muon
from sinuhe.transformer.network import AHEAD, BEHIND, ROUND_ROWS, Transformer, has_bfloat16
from sinuhe.transformer.recipe import Recipe
from sinuhe.transformer.subwords import BLANK, FIRST_SUBWORD, PAD, START, Subwords

_LABEL_SMOOTHING = 0.1
_LINK_WEIGHT = 0.05
_SOFTMAX_ROWS = 512  # at once, so that the logits stay in the processor's cache
_BLANKED_SHARE = 0.25  # of the dropout rate: symbols that are hidden whole


class Pace(NamedTuple):
    """What changes in the course of training."""

    rate: float  # a share of the highest learning rates
    dropout: float
    rivals: float  # the share of the symbols outside a batch that its softmax takes in


def sampled_softmax(wanted: Tensor, writable: int, share: float) -> tuple[Tensor, Tensor]:
    """The symbols that stand for all, and the log of the number that each stands for (Jean et al. 2015)."""
    is_wanted = torch.bincount(wanted, minlength=writable) > 0
    (symbols,) = torch.where(is_wanted | (torch.rand(writable, device=wanted.device) < share))
    return symbols, ~is_wanted[symbols] * -math.log(share)


class Learner:
    def __init__(self, recipe: Recipe, subwords: Subwords, device: torch.device) -> None:
        self.network = Transformer(recipe.shape, subwords.size, subwords.writable).to(device)
        self._recipe, self.device, self._is_cast = recipe, device, has_bfloat16(device)
        matrices = [*self.network.encoder.parameters(), *self.network.decoder.parameters()]
        others: list[dict[str, Any]] = [
            {"params": [self.network.embeddings]},
            {"params": self.network.last_norm.parameters(), "weight_decay": 0},
        ]
        dtype = torch.bfloat16 if self._is_cast else torch.float32
        self._optimisers = {
            "muon": Muon(matrices, recipe.matrix_rate, recipe.weight_decay, dtype),
            "adam": torch.optim.AdamW(
                others, recipe.embedding_rate, (0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
            ),
        }

    def learn(self, batch: Batch, pace: Pace) -> None:
        self.network.train()
        self.network.dropout.set_rate(pace.dropout)
        with torch.autocast(self.device.type, torch.bfloat16, self._is_cast):
            surprise, penalties = self._losses(batch, pace.rivals)
        ((surprise + penalties) / self._recipe.batch_tokens).backward()
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = pace.rate * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()

    def perplexity(self, batches: Iterable[Batch]) -> float:
        """For each symbol."""
        self.network.eval()
        surprise, symbols = 0.0, 0
        with torch.no_grad(), torch.autocast(self.device.type, torch.bfloat16, self._is_cast):
            for batch in batches:
                surprise += float(self._losses(batch)[0])
                symbols += int((batch.target != PAD).sum())
        return float(np.exp(surprise / max(symbols, 1)))

    def _losses(self, batch: Batch, rivals: float = 1.0) -> tuple[Tensor, Tensor]:
        """The sum of -log p over the target symbols, and what label smoothing and the links add to it."""
        network = self.network
        source, target, links = (torch.from_numpy(array).to(self.device) for array in batch)
        read = functional.pad(target[:, :-1], (1, 0), value=START)
        decoded = network.decode(network.encode(self._blanked(source)), self._blanked(read))
        states, wanted = decoded.states.flatten(0, 1), target.flatten()
        table, surprise = network.embeddings[: network.writable], self._surprise(states, wanted, rivals)
        # Smoothing adds ε × (the right logit - the mean logit), which needs no pass over all logits.
        margins = (states * (functional.embedding(wanted, table) - table.mean(0))).sum(1)
        smoothing = _LABEL_SMOOTHING * (margins * (wanted != PAD)).sum()
        shares = links / links.sum(2, keepdim=True).clamp(min=1)
        attention = decoded.link_scores.float().log_softmax(-1)
        agreement = (attention[:, AHEAD] * shares).sum() + (attention[:, BEHIND, 1:] * shares[:, :-1]).sum()
        return surprise, smoothing - _LINK_WEIGHT * agreement

    def _surprise(self, states: Tensor, wanted: Tensor, rivals: float) -> Tensor:
        symbols, biases = sampled_softmax(wanted, self.network.writable, rivals)
        table = functional.embedding(symbols, self.network.embeddings).to(states.dtype)
        if self._is_cast:  # round sizes, as in the network
            spare_rows, spare_symbols = -len(states) % ROUND_ROWS, -len(table) % ROUND_ROWS
            states = functional.pad(states, (0, 0, 0, spare_rows))
            wanted = functional.pad(wanted, (0, spare_rows), value=PAD)
            table = functional.pad(table, (0, 0, 0, spare_symbols))
            biases = functional.pad(biases, (0, spare_symbols), value=-math.inf)
        surprise = states.new_zeros((), dtype=torch.float32)
        for some, own in zip(states.split(_SOFTMAX_ROWS), wanted.split(_SOFTMAX_ROWS), strict=True):
            places = torch.searchsorted(symbols, own)[:, None]
            chosen = functional.linear(some, table, biases).log_softmax(-1).gather(1, places)
            surprise = surprise - (chosen[:, 0].float() * (own != PAD)).sum()
        return surprise

    def _blanked(self, symbols: Tensor) -> Tensor:
        if not self.network.training:
            return symbols
        dropped = (
            torch.rand(symbols.shape, device=symbols.device) < _BLANKED_SHARE * self.network.dropout.rate
        )
        return symbols.masked_fill(dropped & (symbols >= FIRST_SUBWORD), BLANK)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}

    def state(self) -> dict[str, np.ndarray]:
        arrays = {f"network/{name}": array for name, array in self.weights().items()}
        for name, optimiser in self._optimisers.items():
            for number, tensors in optimiser.state_dict()["state"].items():
                arrays |= {f"{name}/{number}/{key}": tensor.cpu().numpy() for key, tensor in tensors.items()}
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.network.load_state_dict(
            {name: torch.tensor(arrays[f"network/{name}"]) for name in self.network.state_dict()}
        )
        for name, optimiser in self._optimisers.items():
            state: dict[int, dict[str, Tensor]] = {}
            for path in filter(lambda path: path.startswith(f"{name}/"), arrays):
                _, number, key = path.split("/")
                state.setdefault(int(number), {})[key] = torch.tensor(arrays[path])
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
