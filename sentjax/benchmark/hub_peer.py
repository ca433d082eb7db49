"""Captum's `FeatureAblation` on a Hugging Face model in PyTorch, with the words and the mask that sentjax uses."""

import functools
import time

import numpy as np
import torch
import transformers
from captum.attr import FeatureAblation
from torch import Tensor

from sentjax.classifiers import Classifier
from sentjax.errors import UserError
from sentjax.models.transformers.decoder import Prompted

_TRIAL_POSITIONS = (256, 512, 1024, 2048)  # About this many in each of Captum's passes.


class CaptumPeer:
    """Calling it gives a text's scores for the predicted class. `tune` first finds its fastest batch size."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self.per_pass = classifier, 1
        self.answers = classifier.model.answers if isinstance(classifier.model, Prompted) else ()
        if classifier.reader.mask_id is None or any(len(pieces) > 1 for pieces in self.answers):
            raise UserError("Captum is set up for hiding in place, and for answers of one piece; pass --nocaptum.")
        self.mask_id = classifier.reader.mask_id
        kind = transformers.AutoModelForCausalLM if self.answers else transformers.AutoModelForSequenceClassification
        name, _, revision = classifier.name.removeprefix("hf://").partition("@")
        self.model = kind.from_pretrained(name, revision=revision or "main", dtype=torch.float32, use_safetensors=True)
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")

    def tune(self, text: str) -> None:
        length = len(self.classifier.read(text).ids)
        choices = sorted({max(1, positions // length) for positions in _TRIAL_POSITIONS})
        self._ablate(text, 1, words=1)

        def seconds(per_pass: int) -> float:
            started = time.perf_counter()
            self._ablate(text, per_pass, words=choices[-1])
            return time.perf_counter() - started

        self.per_pass = min(choices, key=seconds)

    def __call__(self, text: str) -> np.ndarray:
        return self._ablate(text, self.per_pass)

    def _logits(self, ids_L: Tensor, shown_BL: Tensor) -> Tensor:
        if self.classifier.mask != "attention":
            return self.model(torch.where(shown_BL, ids_L, self.mask_id)).logits
        ids_BL = ids_L.expand(shown_BL.shape)
        places_BL = torch.arange(len(ids_L), device=ids_L.device).expand(shown_BL.shape)
        run = functools.partial(self.model, ids_BL, attention_mask=shown_BL, position_ids=places_BL, use_cache=False)
        if self.answers:
            return run(logits_to_keep=1).logits[:, 0, [piece for (piece,) in self.answers]]
        return run().logits

    @torch.inference_mode()
    def _ablate(self, text: str, per_pass: int, words: int | None = None) -> np.ndarray:
        """Captum's input is a switch for each word. With `words`, only that many are hidden, as a trial."""
        reading, device, task = self.classifier.read(text), self.model.device, self.classifier.task
        windows = self.classifier.backend.windows
        if windows is not None and len(reading.ids) > windows.size:
            raise UserError("Captum reads one window of a text; pass --truncate, --pieces or --nocaptum.")
        slots_W2 = reading.slots[reading.slots[:, 0] < reading.slots[:, 1]][:words]
        at_L, ids_L = np.arange(len(reading.ids)), torch.tensor(reading.ids, dtype=torch.long, device=device)
        pieces_WL = torch.tensor((slots_W2[:, :1] <= at_L) & (at_L < slots_W2[:, 1:]), device=device).float()
        targets: list[int] = []

        def outcome(switches_BW: Tensor) -> Tensor:
            logits_BC = self._logits(ids_L, (1 - switches_BW) @ pieces_WL == 0).double().cpu().numpy()
            if not targets:  # The first call is for the whole text.
                targets.append(int(logits_BC[0].argmax()))
            return torch.tensor(task.outcome(logits_BC, targets[0], task.scales[0]), device=device)

        switches_1W = torch.ones(1, len(slots_W2), device=device)
        return FeatureAblation(outcome).attribute(switches_1W, perturbations_per_eval=per_pass)[0].cpu().numpy()
