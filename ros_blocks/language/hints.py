"""What rules can tell a language network of each word, so that it learns no name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ros_blocks.language.names import exact_spans, forms_of, is_slip_of
from ros_blocks.language.quantities import Unit, find_quantities

STARTS_A_NAME, CONTINUES_A_NAME, LIKE_A_NAME, IN_A_QUANTITY = range(4)
_ENDS = {unit: IN_A_QUANTITY + 1 + row for row, unit in enumerate(Unit)}
HINTS = max(_ENDS.values()) + 1


def hints_for(words: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """(words, HINTS). `labels` are the names of the blocks in view."""
    forms = _forms(frozenset(labels))
    rows = [[0.0] * HINTS for _ in words]
    for row, word in zip(rows, words, strict=True):
        row[LIKE_A_NAME] = _is_like_a_name(word, forms)
    for start, end in exact_spans(words, forms):
        for place in range(start, end):
            rows[place][STARTS_A_NAME if place == start else CONTINUES_A_NAME] = 1
            rows[place][LIKE_A_NAME] = 1
    for quantity in find_quantities(words):
        rows[quantity.end - 1][_ENDS[quantity.unit]] = 1
        for row in rows[quantity.start : quantity.end]:
            row[IN_A_QUANTITY] = 1
    return np.array(rows, np.float32)


@lru_cache(64)
def _forms(labels: frozenset[str]) -> frozenset[str]:
    return frozenset(form for label in labels for form, _ in forms_of(label))


@lru_cache(4096)
def _is_like_a_name(word: str, forms: frozenset[str]) -> bool:
    return any(is_slip_of(word, form) for form in forms if form[0] == word[0])
