"""Training runs a list of stages. Importing this package registers the built-in stages and loss terms."""

from sentjax.settings import Settings
from sentjax.training import adversarial, blending, gan, language, penalties, probing, stages  # noqa: F401
from sentjax.training.encoded import Batch, Encoded
from sentjax.training.epochs import Epochs
from sentjax.training.interface import STAGES, Outcome, Outline, Stage, register_stage
from sentjax.training.job import Job
from sentjax.training.journal import Epoch
from sentjax.training.losses import TERMS, Forward, register_loss
from sentjax.training.trainer import train_run

__all__ = [
    "STAGES",
    "TERMS",
    "Batch",
    "Encoded",
    "Epoch",
    "Epochs",
    "Forward",
    "Job",
    "Outcome",
    "Outline",
    "Settings",
    "Stage",
    "register_loss",
    "register_stage",
    "train_run",
]
