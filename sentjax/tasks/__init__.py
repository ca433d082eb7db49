"""What a model's outputs mean. Importing this package registers the built-in tasks."""

from sentjax.tasks.interface import TASKS, Claim, Task, register_task
from sentjax.tasks.labellings import Labelling
from sentjax.tasks.metrics import classification_metrics
from sentjax.tasks.multiclass import Multiclass, softmax
from sentjax.tasks.multilabel import Multilabel
from sentjax.tasks.regression import Regression

__all__ = [
    "TASKS",
    "Claim",
    "Labelling",
    "Multiclass",
    "Multilabel",
    "Regression",
    "Task",
    "classification_metrics",
    "register_task",
    "softmax",
    "task_of_head",
]


def task_of_head(problem_type: str | None, outputs: int) -> str:
    """The task of a transformers classifier, as its pipeline reads it: a lone output is a sigmoid by default."""
    if problem_type == "regression":
        return Regression.name
    return Multilabel.name if problem_type == "multi_label_classification" or outputs == 1 else Multiclass.name
