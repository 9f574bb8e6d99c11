"""The phrases that choose each operation."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ros_blocks.grounding.placer import Parts, Placer
from ros_blocks.world.scene import Scene

_LENGTHS = (2, 3, 4)
# As if each phrase had come this many more times and chosen nothing, so that rare ones lose.
_DOUBT = 6
_FEWEST_CHOICES = 2


@dataclass(frozen=True)
class Usage:
    share: float
    """Of all the weight that the sentences gave to operations."""
    phrases: tuple[str, ...]


def usage_of(
    model: Placer, sentences: Iterable[tuple[Parts, Scene]], flat: bool, most: int = 3
) -> list[Usage]:
    """One for each operation. In a phrase, X stands for a block's name."""
    total = np.zeros(model.operation_count)
    weights: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(model.operation_count))
    counts: Counter[str] = Counter()
    for parts, scene in sentences:
        chosen = model.place(parts, scene, flat).operations
        total += chosen
        for phrase in _phrases_in(parts):
            weights[phrase] += chosen
            counts[phrase] += 1

    def best(operation: int) -> tuple[str, ...]:
        telling = [p for p in counts if weights[p][operation] >= _FEWEST_CHOICES]
        telling.sort(key=lambda p: (-weights[p][operation] / (counts[p] + _DOUBT), p))
        kept: list[str] = []
        for phrase in telling:
            if len(kept) < most and not any(phrase in other or other in phrase for other in kept):
                kept.append(phrase)
        return tuple(kept)

    shares = total / max(total.sum(), 1e-9)
    return [Usage(float(share), best(operation)) for operation, share in enumerate(shares)]


def _phrases_in(parts: Parts) -> set[str]:
    words = [part if isinstance(part, str) else "X" for part in parts]
    runs = (words[k : k + length] for length in _LENGTHS for k in range(len(words) - length + 1))
    return {" ".join(run) for run in runs if all(word[0].isalnum() for word in run)}
