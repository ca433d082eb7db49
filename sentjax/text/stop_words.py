"""Stop lists by name."""

from pathlib import Path

from sentjax.downloads import fetch
from sentjax.errors import UserError
from sentjax.storage import user_path

_SOURCE = "https://raw.githubusercontent.com/goto456/stopwords/bf8b03b9d3709222804ae89578156d1a0d8bf2b2"
# Baidu, Harbin Institute of Technology and Sichuan University. They state no licence, so they are not shipped.
_CHINESE = {
    "baidu_stopwords.txt": "b11ff810ee5c8934dc46b57f3a1ba85457e3893e89acdafb5cd286570fe793a3",
    "hit_stopwords.txt": "84e526454db0245cab0d167df067f00298d271ad2c86391d45f5e880c422cbae",
    "scu_stopwords.txt": "2c325256276f2c4ed5ec076178c08494af7a46bf44d0b9be2fc0214d5b606d41",
}
_CHINESE_NEGATIONS = set("不没别无非未否莫勿")
_ENGLISH_NEGATIONS = {"cannot", "cant", "couldnt", "hasnt", "neither", "never", "no", "nobody", "none", "noone"}
_ENGLISH_NEGATIONS |= {"nor", "not", "nothing", "nowhere", "without"}


def _entries(path: Path) -> set[str]:
    return set(path.read_text("utf-8-sig").lower().split())


def stop_words(name: str, keep_negations: bool) -> tuple[str, ...]:
    """The list "none", "english" (scikit-learn's), "chinese" (the words in all three lists), or that in a file."""
    words: set[str]
    if name == "none":
        words = set()
    elif name == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        words = set(ENGLISH_STOP_WORDS)
    elif name == "chinese":
        paths = [fetch(f"stopwords/{file}", f"{_SOURCE}/{file}", sha256) for file, sha256 in _CHINESE.items()]
        words = set.intersection(*map(_entries, paths))
    else:
        try:
            words = _entries(user_path(name))
        except (OSError, UnicodeError) as error:
            raise UserError(f"stop_words is none, english, chinese or a UTF-8 file, and {name!r} is none.") from error
    if keep_negations:
        words = {word for word in words - _ENGLISH_NEGATIONS if _CHINESE_NEGATIONS.isdisjoint(word)}
    return tuple(sorted(words))
