"""Text Deconvolution Saliency (Vanni et al., 2018)."""

from collections.abc import Callable

import flax.linen as nn
import jax

from sentjax.attribution.embeddings import Array, Call, PositionMethod
from sentjax.attribution.methods import register_method
from sentjax.attribution.subject import NotApplicable
from sentjax.models import Embed, mask
from sentjax.types import Tree


def _saliency(convolution: nn.Conv, x_1LD: Array, output_1LF: Array, length_1: Array) -> Array:
    """[L]: the rectified feature map, projected back through the same filters."""
    if convolution.strides not in (None, 1, (1,)):
        raise NotApplicable("convolves its embeddings with a stride")
    alone, variables = convolution.unbind()
    _, transposed = jax.vjp(lambda x_1LD: alone.apply(variables, x_1LD), x_1LD)
    inside_1 = length_1 + output_1LF.shape[1] - x_1LD.shape[1]
    (projected_1LD,) = transposed(mask(nn.relu(output_1LF), inside_1))
    return nn.relu(projected_1LD)[0].sum(axis=1)


@register_method("tds")
class TextDeconvolution(PositionMethod):
    """Σ relu(Wᵀ relu(W x + b)), over the features of each embedding x and the convolutions W that read embeddings."""

    scale = "activation"
    reads = ("target", "punctuation")

    def score_positions(self, call: Call) -> Array:
        embedded: list[Array] = []
        saliencies: list[Array] = []

        def watch(layer: Callable[..., Tree], arguments: Tree, options: Tree, at: nn.module.InterceptorContext) -> Tree:
            output = layer(*arguments, **options)
            if at.method_name != "__call__":
                return output
            if isinstance(at.module, Embed):
                embedded.append(output)
            elif isinstance(at.module, nn.Conv) and any(x is y for x in arguments for y in embedded):
                saliencies.append(_saliency(at.module, arguments[0], output, call.inputs["lengths"]))
            return output

        with nn.intercept_methods(watch):
            call.model.apply(call.variables, **call.inputs)
        if not saliencies:
            raise NotApplicable("has no convolution of Linen's over its word embeddings")
        return sum(saliencies[1:], saliencies[0])
