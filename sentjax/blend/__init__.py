"""The default for users' own data: a linear model over word n-grams, character n-grams and a frozen encoder.

Importing this package registers its reader and its model. `training.blending` has the stage that fits it.
"""

from sentjax.blend.model import Blend, SentenceEncoder
from sentjax.blend.reader import BlendReader

__all__ = ["Blend", "BlendReader", "SentenceEncoder"]
