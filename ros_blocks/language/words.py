"""Splits text into the words that the models read."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_TOKEN = re.compile(r"\d+(?:[.,/]\d+)*|[^\W\d_]+|\S")
_KEPT_PUNCTUATION = ".,;?%"
_UNIT = r"(?:mm|cm|m|in|inch|deg|rad|[°º])"
# Marks that carry a quantity's meaning become words, since other marks are dropped.
_SPELT_OUT = [
    (re.compile(mark, re.IGNORECASE), words)
    for mark, words in (
        (r"(?<=\d)(?=[¼-¾⅐-⅞])", " "),
        (r"[°º˚]", " degrees "),
        ("\N{GREEK SMALL LETTER PI}", " pi "),
        (r"(?<=pi) ?/ ?(?=\d)", " over "),
        (r'(?<![\d¼-¾])["“](\w[^"“”]*)["”]', r" \1 "),
        ("(?<=[\\d¼-¾]) ?(?:[\"”\N{DOUBLE PRIME}]|'')", " inch "),
        (r"(?<![\w.,])(?=[.,]\d)", "0"),
        (r"(?<=\d)-(?=\d+/\d)", " "),
        ("(?<=\\d) ?[-\N{EN DASH}] ?(?=\\d)", " to "),
        (f"(?<!\\w)[-\N{MINUS SIGN}](?=\\d[\\d.,]* ?{_UNIT})", " minus "),
        ("&", " and "),
        ("-+>|=>|\N{RIGHTWARDS ARROW}", " to "),
        (r"(?<=\w) *[\r\n]+(?=\s*\S)", " . "),
    )
]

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
    for mark, words in _SPELT_OUT:
        text = mark.sub(words, text)
    letters = unicodedata.normalize("NFKD", text).replace("\N{FRACTION SLASH}", "/")
    plain = "".join(c for c in letters if not unicodedata.combining(c)).casefold()
    return tuple(
        token
        for token in _TOKEN.findall(plain)
        if token[0].isalnum() or token in _KEPT_PUNCTUATION or unicodedata.category(token) == "So"
    )
