"""A question to a language model, which makes it a classifier."""

import dataclasses
import datetime
import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn, Self

from sentjax.errors import UserError
from sentjax.types import Json

SLOT = "{text}"
EXAMPLE = r"--prompt='Review: {text}\nThe sentiment of this review is' --answers=negative,positive"


class Wording(NamedTuple):
    """All that the model reads before a text, and after it. Each of the `answers` can follow the `suffix` as it is."""

    prefix: str
    suffix: str
    answers: list[str]


@dataclasses.dataclass(frozen=True)
class Prompt:
    """`template` holds "{text}" once. With `chat` it is a user's message, and the answer begins the model's reply."""

    template: str
    answers: tuple[str, ...]
    chat: bool = False

    @classmethod
    def of(cls, template: str | None, answers: Sequence[str] | None, chat: bool) -> Self | None:
        """Checks the keywords of `load`. It is None if none of them is given."""
        if template is None and answers is None and not chat:
            return None
        if not isinstance(template, str) or answers is None:
            raise UserError(f"A prompted model needs both a prompt and its answers, as in {EXAMPLE}.")
        if template.count(SLOT) != 1:
            raise UserError(f"The prompt has {SLOT} {template.count(SLOT)} times; put it once, where the text goes.")
        if isinstance(answers, str | set | Mapping) or not all(isinstance(answer, str) for answer in answers):
            raise UserError(f"The answers are {answers!r:.60}; give a list of strings, one for each class.")
        prompt = cls(template, tuple(answers), bool(chat))
        if len(set(prompt.class_names) - {""}) < max(2, len(prompt.answers)):
            raise UserError(f"The answers are {list(answers)!r:.60}; give two or more that differ, and none empty.")
        return prompt

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(answer.strip() for answer in self.answers)

    def wording(self, name: str, chat_template: str | None, spellings: Mapping[str, str]) -> Wording:
        """A space at the prompt's end moves to the answers, since a word's first piece holds the space before it."""
        whole = _as_chat(name, chat_template, self.template, spellings) if self.chat else self.template
        prefix, _, spaced = whole.partition(SLOT)
        suffix = spaced.rstrip(" ")
        if not suffix:
            raise UserError(f"The prompt ends at the text; go on to where the answer comes, as in {EXAMPLE}.")
        space = " " if suffix != spaced or _wants_space(suffix) else ""
        return Wording(prefix, suffix, [answer if answer[0].isspace() else space + answer for answer in self.answers])


def _wants_space(suffix: str) -> bool:
    """Whether a word would follow after a space. None does after a new line, an opening mark, or Chinese."""
    last = suffix[-1]
    opens = unicodedata.category(last) in ("Ps", "Pi") or (last in "\"'" and suffix[-2:-1].isspace())
    return not (last.isspace() or opens or unicodedata.east_asian_width(last) in ("W", "F"))


def _raise(message: str) -> NoReturn:
    raise ValueError(message)


def _to_json(value: Json, ensure_ascii: bool = False, **options: Json) -> str:
    """Jinja's own filter escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _as_chat(name: str, template: str | None, message: str, spellings: Mapping[str, str]) -> str:
    """A conversation of one message, up to where the reply begins. The template comes with the model, so it runs in
    Jinja's sandbox, and it never sees a user's text."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    remedy = "leave out --chat, and write any markers in the prompt yourself"
    if not template:
        raise UserError(f"{name} has no chat template; {remedy}.")
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.filters["tojson"] = _to_json
    try:
        whole = sandbox.from_string(template).render(
            messages=[{"role": "user", "content": message}],
            add_generation_prompt=True,
            tools=None,
            documents=None,
            raise_exception=_raise,
            strftime_now=lambda pattern: datetime.datetime.now().strftime(pattern),
            **{f"{role}_token": spelling for role, spelling in spellings.items()},
        )
    except Exception as error:  # A template can raise anything.
        raise UserError(f"The chat template of {name} fails ({str(error)!r:.80}); {remedy}.") from error
    if whole.count(SLOT) != 1:
        raise UserError(f"The chat template of {name} does not show the message once; {remedy}.")
    return whole
