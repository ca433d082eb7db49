"""Train every row of a paper's table, and set its figures beside ours. The same command resumes.

sentjax reproduce --table=sst --workdir=runs/sst
sentjax reproduce --table=weibo --data=posts.csv --rows=textcnn,best --workdir=runs/weibo
"""

from absl import flags as absl_flags

from sentjax.cli import inputs, output, sweep, train


def define(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_enum("table", None, ("imdb", "sst", "weibo"), "Which table.", flags)
    absl_flags.DEFINE_list("rows", [], "Only these rows, separated by commas.", flags)
    about = "The runs of each row; by default 3, or 1 for costly rows on a CPU."
    absl_flags.DEFINE_integer("seeds", None, about, lower_bound=1, flag_values=flags)
    train.define_changes(flags)
    output.define_output(flags, ("text", "json"))


def run(flags: inputs.Flags) -> None:
    table = inputs.require(flags, "table", "sst")
    workdir = inputs.require(flags, "workdir", "runs/table")
    output.chosen_format(flags)
    sweep.check_summary_output(flags)
    from sentjax.studies import reproduce

    records, caption = reproduce(table, workdir, rows=flags.rows, seeds=flags.seeds, changes=train.changes(flags))
    sweep.write_summary(flags, records, caption)
