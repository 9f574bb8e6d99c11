"""How a label may be spelt in a sentence: whole, in part, or with a slip."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from ros_blocks.language.words import GENERIC_NOUNS, NUMBER_WORDS, split_words
from ros_blocks.world.colours import COLOURS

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
    forms |= {other: ONE_WORD for word in telling for other in _OTHER_NAMES.get(word, ())}
    if len(telling) == 2 and telling[1] in _OTHER_NAMES:
        forms[telling[0] + _OTHER_NAMES[telling[1]][0]] = OTHER_NAME
    short = "".join(telling)
    forms |= dict.fromkeys((short, *_OTHER_NAMES.get(short, ())), OTHER_NAME)
    forms["".join(words)] = WHOLE
    return tuple(forms.items())


def is_slip_of(word: str, name: str) -> bool:
    """Whether a slip of the fingers could have turned `name` into `word`."""
    # People seldom mistype the first letter, whereas "motor" and "rotor" are different things.
    return (
        word[:1] == name[:1]
        and _may_be_misspelt(word)
        and _may_be_misspelt(name)
        and word not in COLOURS
        and OSA.distance(word, name) <= 1 + (len(name) > 6) + (len(name) > 7)
    )


def _may_be_misspelt(name: str) -> bool:
    """False where one letter makes another name: numbers and short codes."""
    return name.isalpha() and len(name) > 2 and name not in NUMBER_WORDS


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
