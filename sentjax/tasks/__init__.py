"""What a model's outputs mean. Importing this package registers the built-in tasks."""

from sentjax.tasks.interface import TASKS, Task, register_task
from sentjax.tasks.metrics import classification_metrics
from sentjax.tasks.multiclass import Multiclass, softmax

__all__ = ["TASKS", "Multiclass", "Task", "classification_metrics", "register_task", "softmax"]
