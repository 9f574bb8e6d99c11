"""The Blocks corpus with its names marked, and the words that a model gets vectors for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ros_blocks.training.blocks_data import read_examples
from ros_blocks.training.examples import Example, Sentence
from ros_blocks.training.marking import mark_names

Marked = list[tuple[Example, Sentence]]


@dataclass(frozen=True)
class Corpus:
    train: Marked
    dev: dict[str, Marked]

    @classmethod
    def read(cls, folder: Path, versions: Sequence[str], limit: int | None) -> Corpus:
        def marked(version: str, split: str) -> Marked:
            return [
                (example, mark_names(example))
                for example in read_examples(folder, version, split)[:limit]
            ]

        train = [pair for version in versions for pair in marked(version, "train")]
        return cls(train, {version: marked(version, "dev") for version in versions})

    def __str__(self) -> str:
        return f"Blocks {' and '.join(self.dev)} train ({len(self.train):,} sentences)"


def vocabulary_of(sentences: Iterable[Sequence[str]], at_least: int) -> list[str]:
    counts = Counter(word for sentence in sentences for word in sentence)
    return sorted(word for word, count in counts.items() if count >= at_least and word[0] != "<")
