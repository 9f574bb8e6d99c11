"""IGLU's train sentences, each with the program that a model wrote for it."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass
from pathlib import Path

from ros_blocks.io.files import naming
from ros_blocks.language.terms import parse_program
from ros_blocks.training.blocks_data import structures_in
from ros_blocks.world import values
from ros_blocks.world.errors import MissingData

_LABELS = Path(__file__).with_name("iglu_programs.txt")
_SENTENCE = re.compile(r"[^.]+\.?")
Pair = tuple[str, str]
"""Words, and their program."""


@dataclass(frozen=True)
class Iglu:
    orders: list[Pair]
    openings: list[Pair]
    sequels: list[Pair]
    """Later sentences of the orders that have a step in each sentence."""

    @classmethod
    def read(cls, folder: Path) -> Iglu:
        lines = (line for line in _LABELS.read_text().splitlines() if line[0] != "#")
        programs, path = dict(line.split(" ", 1) for line in lines), folder / "iglu/train.jsonl.gz"
        if not path.is_file():
            raise MissingData(f"there is no {path}")
        iglu = cls([], [], [])
        for number, line in structures_in(path):
            with naming(f"{path} line {number}"):
                case = values.record(line, "a line", ("id", "instruction"))
                name, text = (values.text(case[key], key) for key in ("id", "instruction"))
            if program := programs.get(name):
                iglu._add(text.strip(), program)
        # `draw` needs one of each kind.
        if not iglu.sequels:
            raise MissingData(f"{path} holds too few of the orders that {_LABELS.name} names")
        return iglu

    def _add(self, text: str, program: str) -> None:
        self.orders.append((text, program))
        steps, sentences = parse_program(program).parts, _SENTENCE.findall(text)
        if len(steps) == len(sentences) and steps[0].symbol not in ("cannot", "vague"):
            pairs = [(f"{s.rstrip('.')}.", str(p)) for s, p in zip(sentences, steps, strict=True)]
            self.openings.append(pairs[0])
            self.sequels.extend(pairs[1:])

    def draw(self, rng: random.Random) -> Pair:
        """An order, or a new one from the sentences of several."""
        if rng.random() < 0.6:
            return rng.choice(self.orders)
        later = (rng.choice(rng.choice([self.sequels, self.openings])) for _ in range(2))
        texts, programs = zip(
            *[rng.choice(self.openings), *later][: rng.randint(1, 3)], strict=True
        )
        return " ".join(texts), " ".join(programs)
