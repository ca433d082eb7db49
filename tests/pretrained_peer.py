"""What transformers gives for a classifier's texts, with words hidden by a plain loop."""

import numpy as np
import torch
import transformers

from sentjax.tasks.multiclass import log_odds

torch.set_num_threads(1)  # Its threads spin while other tests have the cores.


class Peer:
    """A model in transformers. With a `prompt`, the `answers` are given as they follow it, spaces and all."""

    def __init__(self, name, prompt=None, answers=(), chat=False):
        kind = transformers.AutoModelForCausalLM if prompt else transformers.AutoModelForSequenceClassification
        self.model, loaded = kind.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
        assert not loaded["missing_keys"]
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.prompt, self.answers, self.chat = prompt or "{text}", answers, chat

    def whole(self, text):
        message = self.prompt.replace("{text}", text)
        if not self.chat:
            return message
        messages = [{"role": "user", "content": message}]
        return self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)

    def encode(self, whole):
        return self.tokenizer(whole, add_special_tokens=not self.chat, return_offsets_mapping=True)

    @torch.inference_mode()
    def _run(self, encoding, start, end, mask):
        """The ids and the model's output, with the pieces that overlap these characters hidden."""
        hidden = torch.tensor([first < end and last > start for first, last in encoding.offset_mapping])
        ids = torch.tensor(encoding.input_ids)
        if mask == "delete":
            ids, seen = ids[~hidden], torch.ones_like(ids[~hidden])
        elif mask == "attention":  # A classifier's head reads the last piece that is not the padding token.
            ids, seen = torch.where(hidden, self.model.config.pad_token_id or 0, ids), (~hidden).long()
        else:
            ids, seen = torch.where(hidden, getattr(self.tokenizer, f"{mask}_token_id"), ids), torch.ones_like(ids)
        return ids, self.model(input_ids=ids[None], attention_mask=seen[None]).logits[0].double()

    def logits(self, text, span=(0, 0), mask="delete"):
        whole = self.whole(text)
        start, end = (whole.index(text) + at for at in span) if span[1] else (0, 0)
        if not self.answers:
            return self._run(self.encode(whole), start, end, mask)[1].numpy()
        asked, totals = len(self.encode(whole).input_ids), []
        for answer in self.answers:
            encoding = self.encode(whole + answer)
            count = len(encoding.input_ids) - asked
            ids, logits = self._run(encoding, start, end, mask)
            totals.append(logits.log_softmax(-1)[-count - 1 : -1].gather(1, ids[-count:, None]).sum().item())
        return np.array(totals)

    @torch.inference_mode()
    def pair_logits(self, pair, side=None, span=None, **options):
        """With the mask token in place of a span of one of the texts."""
        encoding = self.tokenizer(*pair, return_offsets_mapping=True, return_tensors="pt", **options)
        for at, (first, last) in enumerate(encoding.pop("offset_mapping")[0].tolist()):
            if span and encoding.sequence_ids()[at] == side and first < span[1] and last > span[0]:
                encoding["input_ids"][0, at] = self.tokenizer.mask_token_id
        return self.model(**encoding).logits[0].double().numpy()

    def check_pair(self, classifier, pair):
        """Asserts equal logits and, for an encoder, equal exact scores for the words of both texts."""
        (explanation,) = classifier.explain([pair], target=classifier.class_names[1])
        theirs = self.pair_logits(pair)
        np.testing.assert_allclose(classifier.logits([classifier.read(pair)])[0], theirs, rtol=0, atol=1e-4)
        if classifier.mask == "mask":
            spans = [(side, span) for side, text in enumerate(pair) for span in classifier.read(text).spans.tolist()]
            hidden = np.array([self.pair_logits(pair, side, span) for side, span in spans])
            scores = log_odds(theirs, 1) - log_odds(hidden, 1)
            np.testing.assert_allclose(explanation.scores, scores, rtol=0, atol=1e-4)

    def check(self, classifier, text, outcome=log_odds):
        """Asserts that the classifier has the same logits and exact scores."""
        ours, theirs = classifier.logits([classifier.read(text)])[0], self.logits(text)
        if self.answers:  # A prompted model's logits leave out a term that all answers share.
            ours = ours + (theirs - ours).mean()
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)
        (explanation,) = classifier.explain(text, target=classifier.class_names[1])
        hidden = np.array([self.logits(text, span, classifier.mask) for span in classifier.read(text).spans.tolist()])
        scores = outcome(theirs, 1) - outcome(hidden, 1)
        np.testing.assert_allclose(explanation.scores, scores, rtol=0, atol=1e-4)
        assert np.abs(scores).max() > 1e-3
