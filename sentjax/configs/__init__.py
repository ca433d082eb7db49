"""The settings of a run, and the recipes that ship with sentjax."""

from sentjax.configs.building import base, for_data, recipe
from sentjax.configs.checking import checked, checked_together
from sentjax.configs.defaults import for_training
from sentjax.configs.overrides import override, resolve
from sentjax.configs.recipes import names

__all__ = ["base", "checked", "checked_together", "for_data", "for_training", "names", "override", "recipe", "resolve"]
