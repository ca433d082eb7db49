"""PyTorch twins of sentjax's models, with the same weights, and Captum's occlusion of them.

A twin is an ordinary trainable module. It takes ids [B, L], and lengths [B] if any text is padded.
"""

from collections.abc import Mapping

import numpy as np
import torch
from captum.attr import FeatureAblation
from torch import Tensor, nn
from torch.nn import functional

from sentjax.models.convolutional import CNN
from sentjax.models.hybrid import CNNBiLSTM
from sentjax.types import Tree

Params = Mapping[str, Tree]


def _tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array))


def _embedding(params: Params) -> nn.Embedding:
    table = _tensor(params["embedding"])
    table[0] = 0
    return nn.Embedding.from_pretrained(table, freeze=False, padding_idx=0)


def _linear(params: Params) -> nn.Linear:
    layer = nn.Linear(*params["kernel"].shape)
    layer.load_state_dict({"weight": _tensor(params["kernel"].T), "bias": _tensor(params["bias"])})
    return layer


def _convolutions(params: Params) -> nn.ModuleList:
    """An even kernel gets one output too many, at the start, which `_convolve` drops."""
    layers = nn.ModuleList()
    for index in range(sum(name.startswith("Conv_") for name in params)):
        weights = params[f"Conv_{index}"]
        taps, inputs, outputs = weights["kernel"].shape
        layer = nn.Conv1d(inputs, outputs, taps, padding=taps // 2)
        layer.load_state_dict({"weight": _tensor(weights["kernel"].T), "bias": _tensor(weights["bias"])})
        layers.append(layer)
    return layers


def _lstm(params: Params) -> nn.LSTM:
    inputs, hidden = params["Dense_0"], len(params["kernel"])
    layer = nn.LSTM(len(inputs["kernel"]), hidden, batch_first=True)
    weights = {"weight_ih_l0": inputs["kernel"].T, "bias_ih_l0": inputs["bias"], "weight_hh_l0": params["kernel"].T}
    forget_bias = np.array([0, 1, 0, 0], np.float32).repeat(hidden)
    layer.load_state_dict({name: _tensor(array) for name, array in (weights | {"bias_hh_l0": forget_bias}).items()})
    return layer


def _mask(x_BDL: Tensor, lengths_B: Tensor | None) -> Tensor:
    if lengths_B is None:
        return x_BDL
    return x_BDL * (torch.arange(x_BDL.shape[-1], device=x_BDL.device) < lengths_B[:, None, None])


def _convolve(layer: nn.Module, x_BDL: Tensor, lengths_B: Tensor | None) -> Tensor:
    """The result is zero at padding and negative nowhere, so pools need no mask of their own."""
    return _mask(layer(x_BDL).relu_()[..., -x_BDL.shape[-1] :], lengths_B)


class TorchCNN(nn.Module):
    """The twin of `cnn`."""

    def __init__(self, params: Params, dropout: float) -> None:
        super().__init__()
        self.embedding, self.convolutions = _embedding(params["Embed_0"]), _convolutions(params)
        self.head = nn.Sequential(
            _linear(params["Dense_0"]), nn.ReLU(), nn.Dropout(dropout), _linear(params["Dense_1"])
        )

    def forward(self, ids_BL: Tensor, lengths_B: Tensor | None = None) -> Tensor:
        x = _mask(self.embedding(ids_BL).transpose(1, 2), lengths_B)
        for layer in self.convolutions:
            x = functional.max_pool1d(_convolve(layer, x, lengths_B), 2, ceil_mode=True)
            lengths_B = None if lengths_B is None else (lengths_B + 1) // 2
        return self.head(x.amax(dim=2))


class TorchCNNBiLSTM(nn.Module):
    """The twin of `cnn_bilstm`. Packed sequences would lose oneDNN's fused LSTM, so each text is flipped instead."""

    def __init__(self, params: Params, dropout: float) -> None:
        super().__init__()
        self.embedding, self.convolutions = _embedding(params["Embed_0"]), _convolutions(params["ParallelConvs_0"])
        self.forwards, self.backwards = (_lstm(params["Bidirectional_0"][f"Recurrent_{i}"]) for i in range(2))
        self.head = nn.Sequential(nn.Dropout(dropout), _linear(params["Dense_0"]))

    def forward(self, ids_BL: Tensor, lengths_B: Tensor | None = None) -> Tensor:
        x_BLD = self.embedding(ids_BL)
        x_BDL = _mask(x_BLD.transpose(1, 2), lengths_B)
        features = [_convolve(layer, x_BDL, lengths_B).amax(dim=2) for layer in self.convolutions]
        if lengths_B is None:
            features += [self.forwards(x_BLD)[1][0][0], self.backwards(x_BLD.flip(1))[1][0][0]]
        else:
            rows_B, steps_L = (torch.arange(size, device=ids_BL.device) for size in ids_BL.shape)
            flipped_BLD = x_BLD[rows_B[:, None], (lengths_B[:, None] - 1 - steps_L).clamp(min=0)]
            for layer, x in ((self.forwards, x_BLD), (self.backwards, flipped_BLD)):
                features.append(layer(x)[0][rows_B, lengths_B - 1] * (lengths_B > 0)[:, None])
        return self.head(torch.cat(features, dim=1))


def twin(model: object, variables: Params) -> nn.Module | None:
    """The PyTorch module that computes what `model` does, in evaluation mode, or None if there is none."""
    if isinstance(model, CNN) and model.pooling == "max":
        return TorchCNN(variables["params"], model.dropout).eval()
    if isinstance(model, CNNBiLSTM) and not model.attention:
        return TorchCNNBiLSTM(variables["params"], model.dropout).eval()
    return None


@torch.inference_mode()
def ablate(module: nn.Module, ids_L: np.ndarray, per_call: int, groups: int | None = None) -> np.ndarray:
    """[L]: Captum's deltas of the first logit, with `per_call` variants in each forward pass.

    With `groups`, positions are hidden in only that many groups, which makes a short trial of `per_call`.
    """
    device = next(module.parameters()).device
    ids_1L = torch.tensor(ids_L[None], dtype=torch.long, device=device)
    mask_1L = None if groups is None else torch.arange(len(ids_L), device=device)[None] % groups
    scores = FeatureAblation(module).attribute(
        ids_1L, 0, target=0, feature_mask=mask_1L, perturbations_per_eval=per_call
    )
    return scores[0].cpu().numpy()
