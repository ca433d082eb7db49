"""Cuts a text into tokens, and says what kind each is. Every character but white space is in exactly one token.

Letters belong together where Unicode's rules (UAX #29, as the `regex` library's `\\b`) find no boundary between them.
The rules are tailored in two ways. People leave out the space after ".", ":" and "_", so these end a word, except for a
decimal point. And anything that people type for an apostrophe continues a word.
"""

import enum
import functools

import regex


class Kind(enum.Enum):
    MARKUP = "markup"  # An HTML formatting tag or entity.
    LINK = "link"
    NAME = "name"  # An @name.
    EMOTICON = "emoticon"
    WORD = "word"
    CHINESE = "chinese"  # A run of Chinese characters, which may hold several words.
    EMOJI = "emoji"
    MARK = "mark"  # Punctuation, or a sign of mathematics or money.
    SYMBOL = "symbol"  # Such as ★ or ½.
    OTHER = "other"  # Such as a control character.


_TAGS = "br|p|i|b|u|a|em|strong|div|span|hr|li|ul|ol|h[1-6]|img|font|blockquote"
_TAG = rf"</?(?i:{_TAGS})(?:\s{{1,9}}[\w-]{{1,30}}=[^<>]{{0,500}})?\s{{0,9}}/?>"
_ENTITY = r"&(?:amp|quot|apos|lt|gt|nbsp|#\d{1,6}|#x\w{1,5});"
LINK = r"(?:https?://|www\.)[!#-;=?-~]+"
# Chinese has no spaces, so a name that nothing clearly ends is read as words: it may run into a clause.
_NAME = r"(?<![a-zA-Z\d])@(?:[\w-]{1,15}(?=[\s:：@)）]|$)|[a-zA-Z\d_-]+)"

_APOSTROPHE = r"['’`´]|&#0?39;|&#x27;|&apos;"
_ENDS_HERE = rf"(?!(?:{_APOSTROPHE}|-)?[^\W\p{{Han}}])"
EMOTICON = "|".join(
    [
        r">?[:;=：]['’]?-?(?:[)）]++|[(（\[]++(?![\w\"'“‘@#$])|\]++)",  # :) ;-) :'( >:(
        rf"[:;=]-?(?:D++|[PpOoSs|]|[/\\](?![/\\])){_ENDS_HERE}",  # :D :-P :/
        rf"(?<![\w*]):(?:3(?![.,:]\d){_ENDS_HERE}|-?\*(?![\w*]))",  # :3 :*
        rf"(?<!\d)(?:<|&lt;)/?3++(?![.,]\d){_ENDS_HERE}",  # <3 </3
        r"(?<!\S)[()]-?[:;](?!\S)",  # (: ):
        rf"(?:[-^>;=*TQoO]_{{1,9}}[-^<;=*TQoO]|\^[-.o]?\^|>\.<|-\.-){_ENDS_HERE}",  # ^_^ T_T ^^ >.<
    ]
)

_PICTURE = r"\p{Extended_Pictographic}[\p{Emoji_Modifier}\p{M}\U000E0020-\U000E007F]*"
# Spelt out, since \X takes quadratic time on a row of flags.
EMOJI = rf"\p{{Regional_Indicator}}{{1,2}}|(?![©®™]){_PICTURE}(?:\u200d{_PICTURE})*"

MARK = r"[\p{P}\p{Sm}\p{Sc}\p{Sk}]"
KANA = r"\p{Hiragana}\p{Word_Break=Katakana}"
# jieba's time grows quadratically within an unbroken run, hence the cap.
_CHINESE = r"\p{Han}{1,500}"
# Trying these first changes no result, and spares most tokens all the other patterns.
_COMMONEST = r'[a-zA-Z]++(?=[ ,!?)"]|\.[ <])|[,."]|<br />'


def _word(hyphens: bool, kana_runs: bool, whole: bool) -> str:
    """The pattern of a word or, unless `whole`, of its parts between marks such as a decimal point."""
    apart = r"\p{Han}" if kana_runs else rf"\p{{Han}}{KANA}"
    letters = rf"[^\P{{Alnum}}\p{{M}}{apart}][^\W_{apart}]*+"
    joiner = f"{_APOSTROPHE}|-" if hyphens else _APOSTROPHE
    if whole:
        joiner += r"|(?<=\d)\.(?=\d)|(?:(?w:\B)[^\w\s.:．：])++(?w:\B)"
    kana = rf"(?=\p{{Alnum}})[{KANA}](?:(?w:\B)[{KANA}\p{{M}}])*+"
    return rf"{letters}(?:(?:{joiner}){letters})*|{kana}"


class Grammar:
    """The tokens of one tokenizer.

    Args:
        hyphens: A hyphen continues a word.
        kana_runs: Kana continue a word as other letters do, where Unicode's rules would end it.
        whole: False takes emoticons and words such as "3.50" apart at their marks.
    """

    def __init__(self, hyphens: bool, kana_runs: bool, whole: bool) -> None:
        patterns = {
            Kind.EMOTICON: EMOTICON if whole else "(*FAIL)",
            Kind.MARKUP: f"{_TAG}|{_ENTITY}",
            Kind.LINK: LINK,
            Kind.NAME: _NAME,
            Kind.WORD: _word(hyphens, kana_runs, whole),
            Kind.CHINESE: _CHINESE,
            Kind.EMOJI: EMOJI,
            Kind.MARK: MARK,
            Kind.SYMBOL: r"[\p{So}\p{No}]\p{M}*",
            Kind.OTHER: r"\S",
        }
        named = "|".join(f"(?P<{kind.value}>{pattern})" for kind, pattern in patterns.items())
        self._named = regex.compile(rf"\s*+(?:{named})")
        self._any = regex.compile(rf"\s*+(?:{_COMMONEST}|{'|'.join(patterns.values())})")

    def cut(self, text: str) -> list[str]:
        """Each token with the white space before it, so that their lengths add up to their places in the text."""
        # Giving up Python's lock for each token would cost more than finding it.
        return self._any.findall(text.rstrip(), concurrent=False)

    def identify(self, form: str) -> tuple[Kind, str]:
        """The kind of something that `cut` gave, and its characters without the white space."""
        text = form.removeprefix(" ")
        if text.isascii() and text.isalnum():
            return Kind.WORD, text
        match = self._named.fullmatch(form)
        return Kind(match.lastgroup), match[match.lastgroup]


@functools.cache
def grammar(hyphens: bool, kana_runs: bool, whole: bool = True) -> Grammar:
    return Grammar(hyphens, kana_runs, whole)
