"""Marks the names in the corpus's sentences, which its authors left unmarked.

These rules only make training labels, and may use what is known of that corpus. At run time
the learned reader finds the names.
"""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.language.names import exact_spans, forms_of, is_slip_of
from ros_blocks.language.words import GENERIC_NOUNS, NUMBER_WORDS, split_words
from ros_blocks.training.examples import Example, Name, Sentence

_COUNTED = frozenset(
    "space spaces row rows column columns spot spots place places length lengths width widths "
    "blocks boxes cubes squares unit units degree degrees inch inches cm empty open full whole "
    "more sided high stories levels % th rd nd st".split()
)
_LOOK_LIKE_NAMES = frozenset("bend bent breaking cake come heighten kind kinds shelf".split())


def mark_names(example: Example) -> Sentence:
    words = split_words(example.instruction)
    label_of = {
        form: block.label for block in example.scene.blocks for form, _ in forms_of(block.label)
    }
    labels: list[str | None] = [_misspelt(word, label_of) for word in words]
    for start, end in exact_spans(words, set(label_of)):
        label = label_of["".join(words[start:end])]
        if not label.isdigit() or (end == start + 1 and _names_a_block(words, start)):
            labels[start:end] = [label] * (end - start)
    parts: list[str | Name] = []
    for word, label_here in zip(words, labels, strict=True):
        last = parts[-1] if parts else None
        if label_here is None:
            parts.append(word)
        elif isinstance(last, Name) and last.label == label_here:
            parts[-1] = Name(label_here, (*last.words, word))
        else:
            parts.append(Name(label_here, (word,)))
    return tuple(parts)


def _misspelt(word: str, label_of: dict[str, str]) -> str | None:
    if word in _LOOK_LIKE_NAMES:
        return None
    return next((label for form, label in label_of.items() if is_slip_of(word, form)), None)


def _names_a_block(words: Sequence[str], place: int) -> bool:
    before = words[place - 1] if place else ""
    after, later = (*words[place + 1 : place + 3], "", "")[:2]
    counts = after in _COUNTED or "/" in after
    if words[place] in NUMBER_WORDS:
        return before in GENERIC_NOUNS and not counts and after not in ("block", "and", "half")
    if counts or (after in GENERIC_NOUNS and later in _COUNTED):
        return False
    return not (after == "and" and later in ("a", "1/2"))
