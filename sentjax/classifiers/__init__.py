"""A reader, a model with its weights and a task together: what users load and call."""

from sentjax.classifiers.assembly import assemble
from sentjax.classifiers.backend import Backend
from sentjax.classifiers.classifier import Classifier
from sentjax.classifiers.function import wrap
from sentjax.classifiers.loading import load
from sentjax.classifiers.predictor import Predictor

__all__ = ["Backend", "Classifier", "Predictor", "assemble", "load", "wrap"]
