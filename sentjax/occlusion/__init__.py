"""Occlusion as a program transformation: `occlude(apply)` hides each token of a text in turn."""

from sentjax.occlusion.api import ModuleOccluder, Occluder, occlude, phrases
from sentjax.occlusion.engines import ENGINES
from sentjax.occlusion.plan import Plan
from sentjax.occlusion.problem import Occlusion

__all__ = ["ENGINES", "ModuleOccluder", "Occluder", "Occlusion", "Plan", "occlude", "phrases"]
