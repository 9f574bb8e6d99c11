"""The embedding of names that the object selector compares, and a label's other forms."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from ros_blocks.language.words import GENERIC_NOUNS, NUMBER_WORDS, split_words
from ros_blocks.world.colours import COLOURS

WIDTH = 1024
_OTHER_NAMES = {
    "violet": ("purple",),
    "purple": ("violet",),
    "grey": ("gray",),
    "gray": ("grey",),
    "cocacola": ("coke",),
    "burgerking": ("bk",),
    "hp": ("hewlettpackard",),
    "sri": ("sriinternational",),
    **{digits: (word,) for word, digits in NUMBER_WORDS.items()},
    **{word: (digits,) for word, digits in NUMBER_WORDS.items()},
}
WHOLE, OTHER_NAME, ONE_WORD = 1.0, 0.95, 0.9


@lru_cache(maxsize=4096)
def forms_of(label: str) -> tuple[tuple[str, float], ...]:
    """The ways to say a label, without spaces, each with how well it fits."""
    words = split_words(label)
    telling = [word for word in words if word not in GENERIC_NOUNS]
    if not telling:
        return () if words in ((), ("block",)) else (("".join(words), WHOLE),)
    forms = {word: ONE_WORD for word in telling if word.isalnum()}
    short = "".join(telling)
    forms |= dict.fromkeys((short, *_OTHER_NAMES.get(short, ())), OTHER_NAME)
    forms["".join(words)] = WHOLE
    return tuple(forms.items())


@lru_cache(maxsize=8192)
def embed(name: str) -> np.ndarray:
    """A unit vector of a name's letter groups, so that a misspelling lies near its name."""
    marked = f"^{name}$"
    groups = [*name, *(marked[i : i + 2] for i in range(len(marked) - 1))]
    vector = np.zeros(WIDTH, np.float32)
    for group in groups:
        vector[zlib.crc32(group.encode(errors="replace")) % WIDTH] += 0.6 if len(group) == 1 else 1
    return vector / np.linalg.norm(vector)


def may_be_misspelt(name: str) -> bool:
    """False where one letter makes another name: numbers, short codes and the colours."""
    return name.isalpha() and len(name) > 2 and name not in COLOURS and name not in NUMBER_WORDS


def is_slip_of(word: str, name: str) -> bool:
    """Whether a slip of the fingers could have turned `name` into `word`."""
    # People seldom mistype the first letter, whereas "motor" and "rotor" are different things.
    return (
        word[:1] == name[:1]
        and may_be_misspelt(word)
        and may_be_misspelt(name)
        and OSA.distance(word, name) <= 1 + (len(name) > 6) + (len(name) > 7)
    )


def hints(words: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """For each word: starts a label, continues one, may be one misspelt, and is a number."""
    forms = frozenset(form for label in labels for form, _ in forms_of(label))
    result = np.zeros((len(words), 4), np.float32)
    result[:, 3] = [word[0].isdigit() for word in words]
    result[:, 2] = [_is_near(word, forms) for word in words]
    for start, end in exact_spans(words, forms):
        result[start, 0] = result[start + 1 : end, 1] = result[start:end, 2] = 1
    return result


def _is_near(word: str, forms: Collection[str]) -> bool:
    return any(is_slip_of(word, form) for form in forms if form[0] == word[0])


def exact_spans(words: Sequence[str], forms: Collection[str]) -> list[tuple[int, int]]:
    """The longest runs of words that spell one of the forms, from left to right."""
    longest = max(map(len, forms), default=0)
    spans = []
    start = 0
    while start < len(words):
        joined, found = "", None
        for end in range(start + 1, len(words) + 1):
            word = words[end - 1]
            two_numbers = joined[-1:].isdigit() and word[0].isdigit()
            joined += word
            if two_numbers or len(joined) > longest:
                break
            if joined in forms:
                found = end
        if found:
            spans.append((start, found))
        start = found or start + 1
    return spans
