"""Splits text into the words that the models read."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_TOKEN = re.compile(r"\d+(?:[.,/]\d+)?|[^\W\d_]+|\S")
_KEPT_PUNCTUATION = ".,;?%"

GENERIC_NOUNS = frozenset({"block", "cube", "box", "brick", "number"})
NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty".split()
    )
}


@lru_cache(maxsize=4096)
def split_words(text: str) -> tuple[str, ...]:
    """Words, numbers, symbols and the punctuation that parts clauses; no case or accents."""
    letters = unicodedata.normalize("NFKD", text.replace("\N{DEGREE SIGN}", " degrees "))
    plain = "".join(c for c in letters if not unicodedata.combining(c)).casefold()
    return tuple(
        token
        for token in _TOKEN.findall(plain)
        if token[0].isalnum() or token in _KEPT_PUNCTUATION or unicodedata.category(token) == "So"
    )
