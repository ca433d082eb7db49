"""The settings that say what a run trains, validates and tests on."""

import dataclasses

from sentjax.datasets.examples import FROM_LISTS
from sentjax.datasets.interface import DATASETS
from sentjax.errors import UserError, check_choice
from sentjax.settings import Settings, check_range


@dataclasses.dataclass(frozen=True)
class DataSettings(Settings):
    data: str = "imdb"  # A registered data set, or a file.
    validation_data: str = ""  # A file, in place of a share of `data`.
    test_data: str = ""
    unlabelled_data: str = ""  # A file of further texts.
    text_column: str = ""
    pair_column: str = ""  # The second texts, for a model of pairs.
    label_column: str = ""
    encoding: str = ""
    label_map: str = ""  # Such as "1,2=negative,3=,4,5=positive".
    label_names: tuple[str, ...] = ()  # For labels that are 0, 1, ...; a repeated name merges classes.
    validation_share: float = 0.1
    test_share: float = 0.2
    labelled: float = 1.0  # The share of training texts that keep their labels, or above 1 their number.
    split: str = "distinct"  # Or random, which lets twins leak.
    split_seed: int = 0
    unlabelled: bool = False  # Also read the data set's own unlabelled texts.
    phrases: bool = True  # Train on the data set's labelled phrases, and not only on its sentences.

    def __post_init__(self) -> None:
        check_choice("split", self.split, ("distinct", "random"))
        check_range("validation_share", self.validation_share, below=1)
        check_range("test_share", self.test_share, below=1)
        check_range("split_seed", self.split_seed)
        if not (0 < self.labelled < 1 or (self.labelled >= 1 and self.labelled % 1 == 0)):
            raise UserError(f"labelled is {self.labelled}; give a share such as 0.1, or a number such as 1000.")

    def file_of(self, part: str) -> str:
        """The user's file for "validation" or "test", or "" if there is none."""
        return {"validation": self.validation_data, "test": self.test_data}[part]

    def unread(self) -> dict[str, str]:
        parts = DATASETS[self.data].parts if self.data in DATASETS else ()
        reasons = {}
        for part in ("validation", "test"):
            if self.file_of(part):
                reasons[f"{part}_share"] = f"`{part}_data` is the {part} set"
            elif part in parts:
                reasons[f"{part}_share"] = f"{self.data} has a {part} set of its own"
        if len(reasons) == 2 and self.labelled == 1:
            reasons["split_seed"] = "both the validation set and the test set are given"
        if "unlabelled" not in parts:
            reasons["unlabelled"] = f"{self.data} has no unlabelled texts of its own; `unlabelled_data` takes a file"
        if "phrases" not in parts:
            reasons["phrases"] = f"{self.data} has no labelled phrases"

        is_file = self.data not in DATASETS and self.data != FROM_LISTS
        if not (is_file or self.validation_data or self.test_data):
            reasons["label_column"] = "no file of labels is read"
            if not self.unlabelled_data:
                reasons["text_column"] = reasons["pair_column"] = reasons["encoding"] = "no file is read"
        return reasons
