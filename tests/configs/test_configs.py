import json

import encoders
import jax
import numpy as np
import pytest
import samples

import sentjax
from sentjax import configs, models
from sentjax.errors import UserError
from sentjax.studies.papers import TABLES
from sentjax.training.planning import built_in_settings, plan


@pytest.mark.parametrize("name", configs.names())
def test_a_recipe_is_json_and_all_of_it_takes_effect(name):
    recipe = configs.recipe(name, data="reviews.csv") if name == "blend" else configs.recipe(name)
    checked = json.loads(json.dumps(configs.checked(recipe)))
    assert {key: checked[key] for key in built_in_settings()} == json.loads(
        json.dumps({key: recipe[key] for key in built_in_settings()})
    )


@pytest.mark.parametrize("name", ["imdb_best", "imdb_ulmfit_published", "sst_dcnn", "weibo_best"])
def test_a_recipe_with_its_own_sizes_gives_logits(name):
    config = configs.checked(configs.recipe(name))
    model = models.create(config["model"], vocab_size=9, num_classes=2, **config["options"])
    logits = jax.eval_shape(lambda: model.apply(model.init(), np.ones((3, 16), np.int32), np.int32([16, 2, 0])))
    assert logits.shape == (3, 2)


@pytest.mark.parametrize(
    ("model", "option", "value"),
    [
        ("cnn", "width", -1),
        ("cnn", "dropout", 1.0),
        ("cnn", "pooling", "last"),
        ("lstm", "cell", "elman"),
        ("cnn_lstm", "stride", 0),
        ("textcnn", "kernel_sizes", ()),
        ("textcnn", "kernel_sizes", "((2,3),(4,))"),
        ("textcnn", "kernel_sizes", [[2, [3]]]),
        ("dcnn", "maps", (0, 3)),
        ("binb", "bits", 40),
        ("cnn_ngram", "share", 2.0),
        ("cnn_ngram", "topics", -1),
    ],
)
def test_a_model_refuses_a_bad_option(model, option, value):
    with pytest.raises(UserError, match=f"^{option} is "):
        configs.checked(configs.override(configs.base(model), {f"options.{option}": value}))


@pytest.mark.parametrize(
    ("name", "value"),
    [("epochs", 0), ("average", 1.0), ("adversarial", -1.0), ("seed", -1), ("learning_rate", float("nan"))]
    + [(name, "bogus") for name in ("optimizer", "schedule", "metric", "task", "stages")],
)
def test_a_bad_setting_is_refused(name, value):
    with pytest.raises(UserError, match="bogus" if value == "bogus" else f"^{name} is "):
        configs.checked(configs.override(configs.base(), {name: value}))


@pytest.mark.parametrize(
    ("model", "name", "value", "reason"),
    [
        ("cnn", "layer_decay", 2.0, "no `layers_above`"),
        ("cnn", "thaw_epochs", 1.0, "no `layers_above`"),
        ("cnn", "unlabelled", True, "has none of them"),
        ("cnn_ngram", "unlabelled_data", "more.txt", "has none of them"),
        ("nb", "unlabelled", True, "has none of them"),
        ("cnn", "pretrain_epochs", 1, "no language model"),
        ("ulmfit", "pretrain_texts", 100, "`pretrain_epochs` is 0"),
        ("ulmfit", "options.foresight", 1.0, "only the stage language"),
        ("cnn", "vector_epochs", 3, "not word2vec"),
        ("cnn", "keep_negations", False, "stop_words"),
        ("cnn", "phrases", False, "no labelled phrases"),
        ("cnn", "test_share", 0.3, "a test set of its own"),
        ("nb", "options.bits", 8, "not hashed"),
        ("nb", "vectors", "word2vec", "no embedding"),
        ("nb", "epochs", 3, "no gradient steps"),
        ("nb", "batch_size", 8, "no gradient steps"),
        ("nb", "adversarial", 0.1, "no gradient steps"),
        ("nb", "self_training_epochs", 1, "no gradient steps"),
        ("owner/model", "vocab_size", 100, "its own tokenizer"),
        ("owner/model", "min_count", 2, "its own tokenizer"),
        ("owner/model", "emoji", False, "its own tokenizer"),
    ],
)
def test_a_setting_that_nothing_reads_is_refused_with_the_reason(model, name, value, reason):
    with pytest.raises(UserError, match=f"^{name} has no effect, since .*{reason}"):
        configs.checked(configs.override(configs.base(model), {name: value}))


def test_a_setting_is_refused_however_it_is_given(tmp_path, reviews_csv, cli):
    config = configs.recipe("imdb_cnn")
    config.layer_decay = 2.0
    with pytest.raises(UserError, match="layer_decay has no effect"):
        sentjax.train(workdir=tmp_path, config=config)
    # 40 is also the value that the recipe for files has.
    status, _, err = cli("train", f"--data={reviews_csv}", "--model=nb", "--epochs=40", f"--workdir={tmp_path}")
    assert status == 2 and "epochs has no effect" in err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "changes"),
    [("imdb_ulmfit", {"data": "reviews.csv"}), ("imdb_rnn", {"model": "nb"}), (None, {"data": "a.csv", "model": "nb"})],
)
def test_a_recipes_own_settings_give_way_to_other_data_or_another_model(name, changes):
    config = configs.resolve(name, changes)
    checked, unread = configs.checked(config, given=changes), plan(config.to_dict()).unread
    defaults = configs.base()
    assert any(config[key] != defaults[key] for key in unread if key in defaults)
    assert all(checked[key] == defaults[key] for key in unread if key in checked)


def test_a_pretrained_model_gets_fine_tuning_defaults_however_it_arrives(tmp_path):
    name = str(encoders.save(tmp_path / "source", "bert"))
    arrivals = [
        configs.base(name),
        configs.for_data("reviews.csv", name),
        configs.recipe("imdb_rnn", model=name),
        configs.resolve("imdb_cnn", {"model": name}),
        configs.override(configs.for_data("reviews.csv"), {"model": name}),
        configs.resolve(str(samples.ROOT / "experiments" / "weibo_cnn_bilstm.py"), {"model": name}),
    ]
    for config in map(configs.checked, arrivals):
        found = [config[key] for key in ("learning_rate", "optimizer", "schedule", "average", "vectors")]
        assert found == [3e-5, "adam", "slanted", 0, ""]
    assert arrivals[-1].data == "weibo"
    assert configs.override(configs.base(learning_rate=1e-4), {"model": name}).learning_rate == 1e-4
    assert configs.override(arrivals[1], {"model": "cnn_ngram"}) == configs.for_data("reviews.csv")


def test_every_row_of_every_table_has_a_recipe():
    assert {row.recipe for table in TABLES.values() for row in table.values()} <= set(configs.names())


def test_overrides_take_the_type_of_their_setting_and_leave_the_original():
    config = configs.recipe("weibo_cnn_bilstm")
    before = config.to_dict()
    changes = {"seed": "3", "stem": "true", "data": "2024", "options.kernel_sizes": "(2,3)", "stages": "fit,mine"}
    changed = configs.override(config, changes | {"label_map": {1: "low", 3: None}})
    assert (changed.seed, changed.stem, changed.data, changed.options.kernel_sizes) == (3, True, "2024", (2, 3))
    assert (changed.stages, changed.label_map) == (("fit", "mine"), "1=low,3=")
    assert config.to_dict() == before


def test_another_model_brings_its_own_options():
    config = configs.resolve("imdb_cnn", {"model": "lstm", "options.hidden": "8"})
    assert config.options.to_dict() == models.default_options("lstm") | {"hidden": 8} and config.optimizer == "rmsprop"


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("imdb_cnn", {"vocab_size": 4000, "max_length": 2000, "optimizer": "rmsprop", "batch_size": 128}),
        ("weibo_cnn_bilstm", {"tokenizer": "jieba", "vectors": "word2vec", "optimizer": "adam", "batch_size": 16}),
    ],
)
def test_an_experiment_file_has_its_papers_settings(name, published):
    config = configs.resolve(str(samples.ROOT / "experiments" / f"{name}.py"), {})
    assert {key: config[key] for key in published} == published
    assert (config.model, config.learning_rate) == (name.partition("_")[2], 1e-3)


def test_every_setting_is_documented():
    page = (samples.ROOT / "docs" / "training.md").read_text("utf-8")
    assert [name for name in sorted(built_in_settings()) if f"`{name}`" not in page] == []
