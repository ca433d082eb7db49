"""The part of `benchmark` that takes a trained model and real texts: the speed of estimates against their worth."""

import dataclasses
import importlib.util
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from absl import flags as absl_flags

from sentjax.cli import inputs, output
from sentjax.cli.parsing import Flags, refuse_unused
from sentjax.errors import UserError

if TYPE_CHECKING:
    from sentjax.benchmark.tradeoff import Peer, Result, Setting
    from sentjax.classifiers import Classifier

log = logging.getLogger(__name__)

_TEXTS = 40


def define(flags: Flags) -> None:
    inputs.define_run(flags)
    flags.set_default("run", None)
    flags["run"].help = "A run's folder or a Hugging Face model, whose estimates of real texts are then measured."
    inputs.define_data(flags)
    flags["limit"].help = f"With --run: how many texts to score. Default: {_TEXTS}."
    absl_flags.DEFINE_list("pieces", None, "With --run: the fewest and the most ids in a text, as in 215,250.", flags)
    absl_flags.DEFINE_list("efforts", "default", "With --run: the values of --effort to measure.", flags)
    absl_flags.DEFINE_list("exact", "0,5", "With --run: the values of --exact to measure.", flags)
    about = "With --run: how many of the texts every contender is timed on."
    absl_flags.DEFINE_integer("timed", 2, about, lower_bound=0, flag_values=flags)
    about = "With --run: the engine of the exact scores."
    absl_flags.DEFINE_enum("engine", "auto", ("auto", "vmap", "incremental"), about, flags)
    absl_flags.DEFINE_bool("captum", True, "With --run: time Captum too, if it is installed.", flags)


def _settings(flags: Flags) -> list["Setting"]:
    from sentjax.benchmark.tradeoff import Setting

    try:
        efforts = [None if effort == "default" else float(effort) for effort in flags.efforts]
        return [Setting(int(exact), effort) for exact in flags.exact for effort in efforts]
    except ValueError:
        raise UserError("Give numbers, as in --exact=0,5 --efforts=0,default,4.") from None


def _pieces(flags: Flags) -> range | None:
    if flags.pieces is None:
        return None
    if len(flags.pieces) != 2 or not all(value.isdecimal() for value in flags.pieces):
        raise UserError("--pieces takes two whole numbers, as in --pieces=215,250.")
    return range(int(flags.pieces[0]), int(flags.pieces[1]) + 1)


def _peer(flags: Flags, classifier: "Classifier", text: str) -> "Peer | None":
    if not flags.captum or not flags.timed:
        return None
    if classifier.run is not None or not all(map(importlib.util.find_spec, ("captum", "transformers"))):
        log.info("Captum is left out; it needs a Hugging Face model, and sentjax's `bench` extra.")
        return None
    from sentjax.benchmark.hub_peer import CaptumPeer

    peer = CaptumPeer(classifier)
    peer.tune(text)
    log.info("Captum is fastest with %d variants in a pass.", peer.per_pass)
    return peer


def _table(results: Sequence["Result"]) -> str:
    from sentjax.render.grids import aligned

    first = results[0]
    rows = [["contender", "exact", "effort", "s a text", f"× {first.contender}", "texts"]]
    rows[0] += ["correlation", "lowest", "strongest first", "error"]
    for result in results:
        is_estimate = result.exact is not None
        effort = "default" if result.effort is None else f"{result.effort:g}"
        row = [result.contender, str(result.exact) if is_estimate else "all", effort if is_estimate else ""]
        if first.seconds and result.seconds:
            row += [f"{result.seconds:.3f}", f"{first.seconds / result.seconds:.1f}"]
        else:
            row += ["", ""]
        row += [str(result.texts), f"{result.correlation:.4f}", f"{result.lowest:.3f}", f"{result.strongest:.0%}"]
        rows.append([*row, f"{result.error:.0e}"])
    return aligned(rows)


def run(flags: Flags) -> None:
    from sentjax.benchmark import tradeoff
    from sentjax.benchmark.timing import hardware

    format, settings, pieces = output.chosen_format(flags), _settings(flags), _pieces(flags)
    if not flags.timed:
        refuse_unused(flags, ("plot", "captum"), "with --timed=0")
    count = flags.limit or _TEXTS
    flags["limit"].value = None  # It counts the texts of the right length, not those read.
    inputs.source(flags, labelled=False)
    classifier = inputs.classifier(flags, flags.engine)
    texts = tradeoff.choose_texts(classifier, inputs.examples(flags, classifier, False).texts, pieces, count)
    results = list(tradeoff.measure(classifier, texts, settings, flags.timed, _peer(flags, classifier, texts[0])))
    if format == "json":
        about = {"run": classifier.name, "hardware": hardware()}
        output.write_lines(flags, (output.json_line(about | dataclasses.asdict(result)) for result in results))
    else:
        output.write_lines(flags, [hardware(), "", _table(results)])
    if flags.plot:
        from sentjax.benchmark.tradeoff_figure import plot

        plot(results, f"{classifier.name}, {len(texts)} texts", hardware(), flags.plot)
