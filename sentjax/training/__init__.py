"""The one training loop, and what feeds it."""

from sentjax.tasks import classification_metrics
from sentjax.training.trainer import train_run

__all__ = ["classification_metrics", "train_run"]
