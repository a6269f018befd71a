"""A Transformer (Vaswani et al. 2017) that normalises before each block, with one table for all embeddings.

Three things make it learn in fewer steps: rotary positions on normalised queries and keys (Su et al. 2021),
gated feed-forward blocks (Shazeer 2020), and a shortcut from each source symbol past the encoder (Emelin et
al. 2019).

Two heads of one decoder layer are trained on the word links (Garg et al. 2019). One looks at the source of
the symbol to be written. The other looks at the source of the symbol just read, and so tells the links of a
finished translation (Chen et al. 2020).

Attention is written out, and dropout reuses its masks: on a CPU, PyTorch's own are several times slower.
"""

import math
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from sinuhe.transformer.recipe import Shape
from sinuhe.transformer.subwords import PAD

AHEAD, BEHIND = 0, 1  # the heads that are trained on links
ROUND_ROWS = 128
_SLOWEST_TURN = 0.01  # radians for each position
_HIDDEN = -1e4  # added to the score of what must not be attended to


class Dropout(nn.Module):
    """Each mask is a random stretch of one long mask."""

    def __init__(self) -> None:
        super().__init__()
        self.rate, self._pool = 0.0, torch.empty(0)

    def set_rate(self, rate: float) -> None:
        if rate != self.rate:
            self.rate, self._pool = rate, torch.empty(0)

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return states
        size = states.numel()
        if len(self._pool) < 2 * size:
            self._pool = functional.dropout(states.new_ones(8 * size), self.rate)
        start = int(torch.randint(len(self._pool) - size, ()))
        return states * self._pool[start : start + size].view(states.shape)


def _normalised(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])


def _apply(layer: nn.Module, states: Tensor) -> Tensor:
    """For bfloat16, PyTorch compiles a kernel for each new shape. So rows are added up to a round number."""
    if states.dtype != torch.bfloat16:
        return layer(states)
    rows = states.flatten(0, -2)
    padding = rows.new_zeros(-len(rows) % ROUND_ROWS, rows.shape[1])
    return layer(torch.cat([rows, padding]))[: len(rows)].unflatten(0, states.shape[:-1])


def _heads(states: Tensor, parts: int, heads: int) -> list[Tensor]:
    """[batch, length, parts × width] -> parts × [batch, heads, length, width / heads]

    Attention is in float32: its shapes are too many to compile a kernel for each.
    """
    split = states.float().unflatten(-1, (parts, heads, -1))
    return [part.transpose(1, 2).contiguous() for part in split.unbind(2)]


def _softmax(scores: Tensor) -> Tensor:
    """Over the last axis. PyTorch is twice as fast if so short an axis comes first."""
    return scores.flatten(0, -2).T.contiguous().softmax(0).T.contiguous().view(scores.shape)


@torch.autocast("cpu", enabled=False)
def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
    """Queries [batch, heads, m, size], and keys and values [batch, heads, n, size].

    Returns the mixed values [batch, m, width], and the scores before the softmax [batch, heads, m, n].
    """
    scores, scale = queries @ keys.transpose(-1, -2), queries.shape[-1] ** -0.5
    scores = scores * scale if mask is None else torch.add(mask, scores, alpha=scale)
    return (_softmax(scores) @ values).transpose(1, 2).flatten(2), scores


def _turned(vectors: Tensor, turns: Tensor) -> Tensor:
    """[..., length, size]: normalised, and with each pair of numbers rotated as its position says."""
    pairs = functional.rms_norm(vectors, vectors.shape[-1:]).unflatten(-1, (-1, 2))
    return torch.view_as_real(torch.view_as_complex(pairs) * turns).flatten(-2)


class Positions(NamedTuple):
    """Of the symbols that a layer reads."""

    mask: Tensor | None
    turns: Tensor | None  # complex[length, width / heads / 2]


class Past(NamedTuple):
    """The keys and values of what was read before, each [batch, heads, length, width / heads]."""

    keys: Tensor
    values: Tensor


class SelfAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.inward = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.outward = nn.Linear(shape.width, shape.width, bias=False)

    def forward(self, states: Tensor, positions: Positions, past: Past | None = None) -> tuple[Tensor, Past]:
        queries, keys, values = _heads(_apply(self.inward, _normalised(states)), 3, self.heads)
        if positions.turns is not None:
            queries, keys = _turned(queries, positions.turns), _turned(keys, positions.turns)
        if past is not None:
            keys, values = torch.cat([past.keys, keys], 2), torch.cat([past.values, values], 2)
        mixed, _ = _attend(queries, keys, values, positions.mask)
        return _apply(self.outward, mixed.to(states.dtype)), Past(keys, values)


class SourceAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query = nn.Linear(shape.width, shape.width, bias=False)
        self.source = nn.Linear(shape.width, 2 * shape.width, bias=False)
        self.outward = nn.Linear(shape.width, shape.width, bias=False)

    def read(self, encoded: Tensor) -> Past:
        return Past(*_heads(_apply(self.source, encoded), 2, self.heads))

    def forward(self, states: Tensor, source: Past, mask: Tensor) -> tuple[Tensor, Tensor]:
        """States [sentences × rows, length, width]: a sentence's rows, such as a beam, share its source."""
        by_sentence = states.view(len(mask), -1, states.shape[-1])
        (queries,) = _heads(_apply(self.query, _normalised(by_sentence)), 1, self.heads)
        mixed, scores = _attend(queries, *source, mask)
        return _apply(self.outward, mixed.to(states.dtype)).view(states.shape), scores


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.is_gated = not shape.is_plain
        self.inward = nn.Linear(shape.width, (1 + self.is_gated) * shape.feed_forward, bias=False)
        self.outward = nn.Linear(shape.feed_forward, shape.width, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        units = self.inward(_normalised(states))
        if not self.is_gated:
            return self.outward(units.relu_())
        gates, values = units.chunk(2, -1)
        return self.outward(functional.silu(gates) * values)


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__()
        self.attention, self.feed_forward, self.dropout = SelfAttention(shape), FeedForward(shape), dropout

    def forward(self, states: Tensor, positions: Positions) -> Tensor:
        states = states + self.dropout(self.attention(states, positions)[0])
        return states + self.dropout(_apply(self.feed_forward, states))


class DecoderLayer(nn.Module):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__()
        self.attention, self.source_attention = SelfAttention(shape), SourceAttention(shape)
        self.feed_forward, self.dropout = FeedForward(shape), dropout

    def forward(
        self, states: Tensor, positions: Positions, past: Past | None, source: Past, source_mask: Tensor
    ) -> tuple[Tensor, Past, Tensor]:
        change, past = self.attention(states, positions, past)
        states = states + self.dropout(change)
        change, scores = self.source_attention(states, source, source_mask)
        states = states + self.dropout(change)
        return states + self.dropout(_apply(self.feed_forward, states)), past, scores


class Encoded(NamedTuple):
    layers: list[Past]  # the source, as each decoder layer reads it
    mask: Tensor  # [sentences, 1, 1, source length]

    def take(self, sentences: Tensor) -> "Encoded":
        return Encoded([Past(k[sentences], v[sentences]) for k, v in self.layers], self.mask[sentences])


class Decoded(NamedTuple):
    states: Tensor  # [rows, length, width]
    pasts: list[Past]
    link_scores: Tensor  # [sentences, 2, rows of a sentence × length, source length], of AHEAD and BEHIND


class Transformer(nn.Module):
    def __init__(self, shape: Shape, symbols: int, writable: int) -> None:
        super().__init__()
        self.shape, self.writable, self.dropout = shape, writable, Dropout()
        self.embeddings = nn.Parameter(torch.randn(symbols, shape.width) * 0.5 * shape.width**-0.5)
        self.encoder = nn.ModuleList(EncoderLayer(shape, self.dropout) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(shape, self.dropout) for _ in range(shape.decoder_layers))
        self.last_norm = nn.LayerNorm(shape.width)
        for name, matrix in self.named_parameters():
            if "outward" in name:  # so each block starts as the identity
                nn.init.zeros_(matrix)

    def _turns(self, length: int, first: int = 0) -> Tensor | None:
        """Half of a head's pairs stay still, for what does not depend on distance."""
        if self.shape.is_plain:
            return None
        pairs, device = self.shape.width // self.shape.heads // 2, self.embeddings.device
        rates = _SLOWEST_TURN ** torch.linspace(0, 1, pairs // 2, device=device)
        rates = functional.pad(rates, (0, pairs - len(rates)))
        angles = torch.arange(first, first + length, device=device)[:, None] * rates
        return torch.polar(torch.ones_like(angles), angles)

    def _embed(self, symbols: Tensor, first: int = 0) -> Tensor:
        """[batch, length] -> [batch, length, width], with sinusoids for the positions from `first` on."""
        width, device = self.shape.width, symbols.device
        rates = torch.exp(torch.arange(0, width, 2, device=device) * (-math.log(1000) / width))
        angles = torch.arange(first, first + symbols.shape[1], device=device)[:, None] * rates
        positions = torch.cat([angles.sin(), angles.cos()], 1)
        states = torch.add(positions, functional.embedding(symbols, self.embeddings), alpha=width**0.5)
        is_cast = torch.is_autocast_enabled(device.type)
        return self.dropout(states.to(torch.bfloat16 if is_cast else self.embeddings.dtype))

    def encode(self, source: Tensor) -> Encoded:
        """Source [sentences, length]."""
        states = self._embed(source)
        mask = (source == PAD)[:, None, None].float() * _HIDDEN
        positions = Positions(mask, self._turns(source.shape[1]))
        for layer in self.encoder:
            states = layer(states, positions)
        states = _normalised(states)
        if not self.shape.is_plain:
            shortcut = _normalised(functional.embedding(source, self.embeddings))
            states = states + self.dropout(shortcut.to(states.dtype))
        layers = cast(list[DecoderLayer], self.decoder)
        return Encoded([layer.source_attention.read(states) for layer in layers], mask)

    def decode(self, encoded: Encoded, read: Tensor, pasts: list[Past] | None = None) -> Decoded:
        """Read [rows, length]: whole targets from START on, or with `pasts` the next symbol of each."""
        first, length = pasts[0].keys.shape[2] if pasts else 0, read.shape[1]
        mask = None if pasts else encoded.mask.new_full((length, length), _HIDDEN).triu(1)
        states, positions = self._embed(read, first), Positions(mask, self._turns(length, first))
        new_pasts, scores = [], []
        for number, (layer, source) in enumerate(zip(self.decoder, encoded.layers, strict=True)):
            past = pasts[number] if pasts else None
            states, past, score = layer(states, positions, past, source, encoded.mask)
            new_pasts.append(past)
            scores.append(score)
        return Decoded(self.last_norm(states), new_pasts, scores[-2:][0][:, : BEHIND + 1])


def has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
