"""NS-IF's object selector: p(o) = Σ p(step) · softmax(E(labels) E(argument)ᵀ)."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from ros_blocks.inference.runtime import Network, softmax
from ros_blocks.io.settings import Settings
from ros_blocks.language.names import ONE_WORD, forms_of, is_slip_of
from ros_blocks.language.words import GENERIC_NOUNS, NUMBER_WORDS, split_words
from ros_blocks.world.colours import WOOD
from ros_blocks.world.scene import NAMELESS, Block

Name = tuple[str, ...]
SAME = 0.6
"""Names at least this alike mean the same thing."""
_SHARPNESS = 80.0
# Likenesses: a label spelt out beats a slip, which beats a synonym, which beats "none of these".
_SLIP, _SYNONYM, _ABSENT = 0.88, 0.75, 0.7
# Blocks at least this fraction as likely as the best one fit equally.
_RIVAL = 0.1
_REMEMBERED = 10_000
_GENERIC_ENDING = re.compile("(?<=..)(block|cube|brick)$")


def spoken_names(block: Block) -> tuple[str, ...]:
    """What a block answers to. A nameless one answers to its id."""
    names = str(block.id) if block.label == NAMELESS else block.label, *block.aliases, *block.maybe
    return *names, *block.form.words, *["wooden"] * (WOOD in names)


class ObjectSelector:
    """Scores what is seen against a name. Each thing seen comes as the labels it answers to."""

    def __init__(self, settings: Settings) -> None:
        definition = "ros_blocks.inference.networks.names:NameEmbedding"
        self._embedding = Network(definition, "names", settings, settings.language_base)
        self._vectors: dict[Name, np.ndarray] = {}
        self._by_spelling = lru_cache(_REMEMBERED)(self._spelling_fit)
        self._spelt_like = lru_cache(_REMEMBERED // 10)(self._spelling_fits)

    def probabilities(
        self, names: Iterable[tuple[Name, float]], seen: Sequence[Sequence[str]], must: bool = False
    ) -> np.ndarray:
        """For each thing seen, and last for "none of these", which `must` rules out.

        Each name comes with a weight, such as the chance that its step is under way.
        """
        total = np.zeros(len(seen) + 1)
        for name, weight in names:
            scores = [*self._likenesses(name, seen), -1 if must else _ABSENT]
            total += weight * softmax(_SHARPNESS * np.array(scores))
        return total

    def named(self, name: Name, blocks: Sequence[Block]) -> list[Block]:
        """The blocks that fit best, and about equally. Empty if the thing is absent."""
        seen = list(map(spoken_names, blocks))
        *chances, absent = self.probabilities([(name, 1)], seen).tolist()
        best = max(chances, default=0)
        fitting = [b for b, chance in zip(blocks, chances, strict=True) if chance >= _RIVAL * best]
        return fitting if best > absent else []

    def guess(self, name: Name, blocks: Sequence[Block]) -> Block | None:
        """For benchmarks: any block whose label is spelt at all like the name will do."""
        spelt = "".join(name)

        def likeness(block: Block) -> float:
            forms = (form for label in spoken_names(block) for form, _ in forms_of(label))
            return max((OSA.normalized_similarity(spelt, form) for form in forms), default=0)

        near = [block for block in blocks if likeness(block) >= 0.6]
        return next(iter(self.named(name, blocks)), None) or max(near, key=likeness, default=None)

    def _likenesses(self, name: Name, seen: Sequence[Sequence[str]]) -> list[float]:
        labels = frozenset(itertools.chain.from_iterable(seen))
        scores = self._spelt_like(name, labels)
        # The encoder takes milliseconds, and no synonym would beat a spelling.
        if not any(scores.values()):
            pairs = {label: _differing(name, split_words(label)) for label in labels}
            self._embed({words for pair in pairs.values() if pair for words in pair})
            scores = {
                label: self._by_meaning(*pair) if pair else 0 for label, pair in pairs.items()
            }
        return [max(map(scores.__getitem__, some)) for some in seen]

    def _spelling_fits(self, name: Name, labels: frozenset[str]) -> dict[str, float]:
        # "Block" may have been taken for part of the name, or be run together with it.
        spellings = {"".join(name), _GENERIC_ENDING.sub("", "".join(name))}
        return {label: max(self._by_spelling(one, label) for one in spellings) for label in labels}

    def _spelling_fit(self, spelt: str, label: str) -> float:
        best = 0.0
        for form, fit in forms_of(label):
            if spelt == form or (len(form) > 2 and spelt in (f"{form}s", f"{form}es")):
                best = max(best, fit)
            elif is_slip_of(spelt, form) and not self._is_another_word(spelt, form):
                best = max(best, min(_SLIP * fit, ONE_WORD - 0.1))
        return best

    def _is_another_word(self, spelt: str, form: str) -> bool:
        """ "Belt" is one letter from "bolt" and is no slip for it, whereas "bleu" is for "blue"."""
        return self._embedding.pieces.is_a_word(spelt) and sorted(spelt) != sorted(form)

    def _by_meaning(self, name: Name, label: Name) -> float:
        cosine = float(self._vectors[name] @ self._vectors[label])
        # Synonyms differ so little in likeness that two of them are rivals.
        return _SYNONYM + 0.1 * (cosine - SAME) if cosine >= SAME else cosine * _ABSENT

    def _embed(self, names: set[Name]) -> None:
        if len(self._vectors) > _REMEMBERED:
            self._vectors.clear()
        if new := sorted(names - self._vectors.keys()):
            pieces, places = self._embedding.pieces.arrays(new), np.arange(max(map(len, new)))
            (vectors,) = self._embedding.run("embed", *pieces, places)
            self._vectors.update(zip(new, vectors, strict=True))


def _differing(name: Name, label: Name) -> tuple[Name, Name] | None:
    """The words to compare by meaning. None where a number or a letter tells the two apart."""
    label = tuple(word for word in label if word not in GENERIC_NOUNS) or label
    only_name = tuple(word for word in name if word not in label)
    only_label = tuple(word for word in label if word not in name)
    exact = (len(w) < 2 or not w.isalpha() or w in NUMBER_WORDS for w in only_name + only_label)
    if not name or not label or any(exact):
        return None
    # "Left motor" and "right motor" are alike as wholes, and are different things.
    return (
        (only_name[:12], only_label[:12]) if only_name and only_label else (name[:12], label[:12])
    )
