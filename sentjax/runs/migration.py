"""Reads what earlier formats wrote as the present one. It changes no file."""

import json

from sentjax.runs.checkpoints import Saved
from sentjax.types import Json

# A model keeps the rules that it learnt under, such as ":(" being two marks.
_TOKENIZER_RULES = {"symbols": False, "names": False, "kana_runs": True}


def _encoder(options: dict[str, Json]) -> dict[str, Json]:
    """In format 1 an encoder added its own special tokens, which are now its reader's."""
    options = dict(options)
    special_ids = {role: options.pop(f"{role}_id") for role in ("cls", "sep", "mask", "unk", "pad")}
    window = options.pop("window")
    tokenizer = {"kind": "pretrained", "vocab_size": options.pop("vocab_size"), "window": window}
    tokenizer |= {"special_ids": special_ids, "before": [special_ids["cls"]], "after": [special_ids["sep"]]}
    options["context"] = window + 2
    options["unplaced_id"] = special_ids["pad"] if options.pop("skips_pad", False) else None
    return {"model": "bert", "options": options, "tokenizer": tokenizer}


def _from_format_1(record: dict[str, Json]) -> dict[str, Json]:
    record = record | {"task": "multiclass", "unlabelled": ""}
    if record["tokenizer"]["kind"] == "pretrained":
        return record | _encoder(record["options"])
    return record | {"tokenizer": _TOKENIZER_RULES | record["tokenizer"]}


def description(record: dict[str, Json], version: int) -> dict[str, Json]:
    """The content of run.json. Formats 3 and 4 only add settings whose defaults are what format 2 did."""
    return _from_format_1(record) if version == 1 else record


def checkpoint(saved: Saved) -> Saved:
    """A checkpoint of the epoch loop. Format 1 kept the record among the arrays, as bytes, and summed only the loss."""
    if "record" not in saved.tree:
        return saved
    record = json.loads(saved.tree["record"].tobytes())
    record["sums"] = {"loss": record.pop("loss_sum")}
    return Saved({"leaves": saved.tree["leaves"]}, record)
