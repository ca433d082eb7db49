"""Makes configs. Each names the `recipe` that it started from, which tells a user's values from inherited ones."""

from collections.abc import Mapping

from ml_collections import ConfigDict

from sentjax.configs import recipes
from sentjax.errors import UserError, check_choice
from sentjax.runs import Run
from sentjax.settings import frozen
from sentjax.tasks import TASKS
from sentjax.training.origins import first_origin
from sentjax.training.planning import all_defaults
from sentjax.types import Json


def inherited(name: str, model: str) -> dict[str, Json]:
    """The whole config that a recipe gives a model."""
    chosen, origin = recipes.find(name), first_origin(model)
    settings = origin.adapt(chosen.settings)
    options = origin.default_options(model) | (chosen.options if model == chosen.model else {})
    return all_defaults() | settings | {"model": model, "options": options, "recipe": name}


def _config(name: str, model: str, options: Mapping[str, Json], changes: Mapping[str, Json]) -> ConfigDict:
    config = ConfigDict(inherited(name, model)).lock()
    for option in options:
        check_choice(f"option of {model}", option, config.options.keys())
    for setting in changes:
        check_choice("setting", setting, [*all_defaults(), "recipe"])
    try:
        config.update({key: frozen(value) for key, value in changes.items()}, options=frozen(dict(options)))
    except TypeError as error:
        raise UserError(str(error)) from error
    return config


def base(model: str = "cnn", options: Mapping[str, Json] | None = None, **changes: Json) -> ConfigDict:
    """A locked config: the defaults, with `changes`. `config.options` holds the model's own fields."""
    return _config(recipes.PLAIN, model, options or {}, changes)


def recipe(name: str, **changes: Json) -> ConfigDict:
    """A fresh config for a recipe, with `changes`."""
    check_choice("recipe", name, recipes.names())
    model = changes.pop("model", recipes.find(name).model)
    return _config(name, model, changes.pop("options", {}), changes)


def for_data(data: str, model: str | None = None, task: str = "multiclass") -> ConfigDict:
    """The recipe of a network for a data set or a file."""
    name = recipes.for_labels(TASKS[task].labelling.form)
    return _config(name, model or recipes.find(name).model, {}, {"data": data, "task": task})


def of_run(path: str) -> ConfigDict:
    """The config of a saved run."""
    settings = dict(Run.open(path).config)
    unknown = sorted(settings.keys() - all_defaults().keys() - {"options"})
    if unknown:
        raise UserError(f"{path} has the setting {unknown[0]!r}, of your code; import its file or pass --code=FILE.")
    return base(settings.pop("model"), settings.pop("options"), **settings)


def with_model(config: ConfigDict, model: str) -> ConfigDict:
    """The config for another model, which brings its own options and defaults. The user's own settings stay."""
    name = config.get("recipe", recipes.PLAIN)
    before = inherited(name, config.model)
    changes = {key: value for key, value in config.items() if key != "options" and value != before.get(key)}
    return _config(name, model, {}, changes)
