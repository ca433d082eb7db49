"""The names that people give to columns and to labels."""

import functools
import re
import unicodedata

from sentjax.tables.cells import NUMBER, Cell, as_text

_WRITING = "review|comment|tweet|sentence|phrase|post|message|document|feedback|评论|评价|微博|句子|留言"
TEXT = re.compile(f"({_WRITING})s?|({_WRITING}|full|raw)?(texts?|content|body|文本|内容|正文)")
FIRST_TEXT = re.compile("premise|question|query|(sentence|text|question|句子|文本)(1|a)|前提")
SECOND_TEXT = re.compile("hypothesis|answer|passage|textpair|(sentence|text|question|句子|文本)(2|b)|假设")
LABEL = re.compile(r"[a-z]*(label|sentiment)s?|polarity|emotions?|target|(情感|情绪)(标签|倾向|类别)?|标签")
LIKELY_LABEL = re.compile(r"class|category|rating|score|stars?|mood|y|类别|分类|评分|星级")
OTHER = re.compile(r"([a-z]{4,})?(id|date|name)|index|time|title|user|author|编号|序号|时间|日期|标题|用户名?")

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
_SYNONYMS = {
    **dict.fromkeys(("negative", "neg", "负面", "负向", "消极", "差评"), "negative"),
    **dict.fromkeys(("neutral", "neu", "中性", "中立", "中评"), "neutral"),
    **dict.fromkeys(("positive", "pos", "正面", "正向", "积极", "好评"), "positive"),
}


def column_key(name: Cell) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", as_text(name)).casefold()
    return re.sub(r"[\s_\-\"'.:#]", "", folded)


def is_named(cell: Cell, *kinds: re.Pattern[str]) -> bool:
    """Whether the cell is a usual name for one of these kinds of column."""
    key = column_key(cell)
    return any(kind.fullmatch(key) for kind in kinds)


@functools.lru_cache(maxsize=4096)
def class_name(label: str) -> str | None:
    """The one spelling of a label: lower case, no space around it, "1" for "1.0". None stands for no label."""
    name = " ".join(unicodedata.normalize("NFKC", label).lower().split()).rstrip(".。 ")
    if NUMBER.fullmatch(name):
        return repr(float(name) + 0.0).removesuffix(".0")  # Adding zero turns -0 into 0.
    return None if name in _MISSING else name


def meaning(label: str) -> str:
    """The same for labels that name the same class, such as "POS" and "positive"."""
    name = class_name(label) or label
    return _SYNONYMS.get(name, name)


def is_sentiment(cell: Cell) -> bool:
    """Whether the cell is a usual word for a sentiment class."""
    return class_name(as_text(cell)) in _SYNONYMS
