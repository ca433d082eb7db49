"""simplifyweibo_4_moods, with its labels 2 and 3 merged as by Zhang et al. (2020). It has no official split."""

from pathlib import Path

from sentjax.datasets.interface import register_dataset
from sentjax.datasets.published import Published, Row
from sentjax.tables import read_table


@register_dataset("weibo")
class Weibo(Published):
    file = "simplifyweibo_4_moods.csv"
    url = f"https://huggingface.co/datasets/dirtycomputer/simplifyweibo_4_moods/resolve/main/{file}"
    class_names = ("pleased", "angry", "disgusted/depressed")
    label_names = ("pleased", "angry", "disgusted/depressed", "disgusted/depressed")

    def parse(self, path: Path) -> dict[str, list[Row]]:
        table = read_table(path, labelled=True, text_column="review", label_column="label")
        merged = {str(mood): self.class_names.index(name) for mood, name in enumerate(self.label_names)}
        moods = map(str, table.labels or ())
        return {"train": [{"text": text, "label": merged[mood]} for text, mood in zip(table.texts, moods)]}
