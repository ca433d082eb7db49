"""Methods of explanation, and counterfactuals. Importing this package registers the built-in methods."""

# isort: off
from sentjax.attribution import occlusion, iterative, gradients, relevance, deconvolution, chance  # noqa: F401
from sentjax.attribution import replacement, interaction, attention  # noqa: F401

# isort: on
from sentjax.attribution.counterfactuals import Counterfactual
from sentjax.attribution.methods import METHODS, Method, register_method
from sentjax.attribution.question import Question

__all__ = ["METHODS", "Counterfactual", "Method", "Question", "register_method"]
