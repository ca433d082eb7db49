"""A model's own attention, offered as an explanation so that it can be measured beside the others."""

from sentjax.attribution.embeddings import Array, Call, PositionMethod
from sentjax.attribution.methods import register_method
from sentjax.attribution.subject import NotApplicable


@register_method("attention")
class Attention(PositionMethod):
    """The weights with which the model pools its words. They add up to 1, and are the same for every class."""

    scale = "attention"
    reads = ("punctuation",)

    def score_positions(self, call: Call) -> Array:
        weights = call.model.abilities.attention_weights
        if weights is None:
            raise NotApplicable("defines no `attention_weights`")
        return weights(call.variables, call.inputs)[0]
