"""Takes texts from wherever they come, and works through them a chunk at a time, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from sentjax import tables
from sentjax.errors import UserError
from sentjax.text import Reading
from sentjax.text.pairs import Text, checked_text

Result = TypeVar("Result")

_CHUNK_CHARACTERS = 3_000_000


class Computed(NamedTuple, Generic[Result]):
    text: str
    reading: Reading
    result: Result


def strings(texts: Iterable[Text]) -> Iterator[str]:
    """The texts of a list, a stream or a data frame. A lone string counts as a list of one.

    A tuple inside the list becomes a `Pair`.
    """
    if tables.is_frame(texts):
        texts = tables.texts_of_frame(texts)
    if isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable):
        raise UserError(f"The texts are a {type(texts).__name__}; give a list of strings, or a data frame.")
    listed = [texts] if isinstance(texts, str) else texts
    return (text if isinstance(text, str) else checked_text(text, f"Text {at}") for at, text in enumerate(listed))


def _chunks(texts: Iterator[str], most: int) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if len(chunk) == most or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def stream(
    texts: Iterator[str],
    read: Callable[[str], Reading],
    compute: Callable[[Sequence[Reading]], Iterable[Result]],
    chunk_size: int,
) -> Iterator[Computed[Result]]:
    """Yields each text with its result, in order. A chunk is computed while its neighbours are read and used."""
    chunks = _chunks(texts, chunk_size)

    def computed(chunk: list[str], readings: list[Reading]) -> list[Computed[Result]]:
        return list(map(Computed, chunk, readings, compute(readings)))

    first = next(chunks, [])
    if first:  # It is often the only one, and needs no thread.
        yield from computed(first, [read(text) for text in first])
    with ThreadPoolExecutor(1) as worker:
        previous: Future[list[Computed[Result]]] | None = None
        for chunk in chunks:
            current = worker.submit(computed, chunk, [read(text) for text in chunk])
            yield from previous.result() if previous else ()
            previous = current
        yield from previous.result() if previous else ()
