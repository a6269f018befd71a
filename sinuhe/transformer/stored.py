"""The Transformer in a model directory: plain arrays, under the model's checksums."""

import numpy as np
import torch

from sinuhe.errors import SinuheError
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.transformer.network import BEHIND, Transformer
from sinuhe.transformer.recipe import Shape
from sinuhe.transformer.subwords import FIRST_SUBWORD, Subwords

STAGE = "transformer"


def save_transformer(stage: StageWriter, network: Transformer, subwords: Subwords) -> None:
    stage.save_json("shape", network.shape._asdict() | {"writable": subwords.writable})
    stage.save_array("subwords", np.frombuffer(subwords.model, np.uint8))
    stage.save_array("symbols", subwords.symbols)
    weights = torch.nn.utils.parameters_to_vector(network.parameters())
    stage.save_array("weights", weights.detach().cpu().numpy().astype(np.float16))


def load_transformer(directory: ModelDirectory) -> tuple[Transformer, Subwords]:
    shape = directory.load_json(f"{STAGE}/shape")
    model, symbols, weights = (
        directory.load_array(f"{STAGE}/{n}") for n in ("subwords", "symbols", "weights")
    )
    writable, shape = shape.pop("writable"), Shape(**{"is_plain": True} | shape)
    # It may have come from a server, so no size is believed that the weights do not bear out.
    size = int(symbols.max()) + 1
    is_sound = min(shape[:-1]) > 0 and symbols.min() >= 0 and FIRST_SUBWORD <= writable <= size
    is_sound = is_sound and shape.heads > BEHIND and shape.width % (2 * shape.heads) == 0
    if not (is_sound and weights.shape == (shape.parameters(size),) and np.isfinite(weights).all()):
        raise SinuheError("The model is unsound (Transformer). Train it again with this Sinuhe.")
    subwords = Subwords(model.tobytes(), symbols, writable)
    network = Transformer(shape, size, writable).requires_grad_(False)
    torch.nn.utils.vector_to_parameters(torch.from_numpy(weights.astype(np.float32)), network.parameters())
    return network.eval(), subwords
