"""A pipeline of transformers, as a function that `wrap` takes."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from sentjax.errors import UserError
from sentjax.tasks import Task, task_of_head
from sentjax.text.pairs import Text
from sentjax.types import Json

if TYPE_CHECKING:
    import transformers

_BATCH_SIZE = 32
_TASK_OF_FUNCTION = {"softmax": "multiclass", "sigmoid": "multilabel", "none": "regression"}


def is_pipeline(value: object) -> TypeGuard["transformers.Pipeline"]:
    """It never imports transformers, which is slow to load."""
    base = sys.modules.get("transformers.pipelines.base")
    return base is not None and isinstance(value, base.Pipeline)


class Pipeline:
    """`class_names` and `task` are those that the pipeline's own answers follow."""

    def __init__(self, pipeline: "transformers.Pipeline") -> None:
        import transformers

        if not isinstance(pipeline, transformers.TextClassificationPipeline):
            raise UserError(
                f"A {type(pipeline).__name__} classifies no texts by itself; "
                "give a text-classification pipeline, or a function from texts to probabilities."
            )
        config: Json = pipeline.model.config
        self.pipeline = pipeline
        self.class_names = [config.id2label[number] for number in range(config.num_labels)]
        chosen = pipeline._postprocess_params.get("function_to_apply") or getattr(config, "function_to_apply", None)
        self.task = task_of_head(config.problem_type, config.num_labels)
        self.task = _TASK_OF_FUNCTION.get(str(getattr(chosen, "value", chosen)), self.task)

    def outputs(self, task: Task, texts: Sequence[Text]) -> np.ndarray:
        """[texts, classes]. They come from the logits, so that a sure answer is not rounded to 1 in float32."""
        inputs: Json = [text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts]
        tokenizer = self.pipeline.tokenizer
        has_padding = tokenizer is not None and tokenizer.pad_token is not None
        batch_size = _BATCH_SIZE if has_padding and self.pipeline.model.config.pad_token_id is not None else 1
        answers: Json = self.pipeline(inputs, top_k=None, function_to_apply="none", batch_size=batch_size)
        by_name = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
        return task.probabilities(np.array([[scores[name] for name in self.class_names] for scores in by_name]))
