"""List the names that --model takes.

With --format=json, each comes with its description and its options.
"""

from sentjax.cli import inputs, output


def define(flags: inputs.Flags) -> None:
    inputs.define_code(flags)
    output.define_output(flags, ("text", "json"))


def run(flags: inputs.Flags) -> None:
    format = output.chosen_format(flags)
    from sentjax import models

    def as_json(name: str) -> str:
        return output.json_line({"name": name, "about": models.describe(name), "options": models.default_options(name)})

    inputs.import_code(flags)
    output.write_lines(flags, map(as_json, models.names()) if format == "json" else models.names())
