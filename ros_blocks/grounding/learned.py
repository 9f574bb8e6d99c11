"""Places that only a placement network can read from the words."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ros_blocks.grounding.placer import Parts, Placement, Placer
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.selector import ObjectSelector, spoken_names
from ros_blocks.language.clauses import JOINTS
from ros_blocks.language.names import exact_spans, forms_of
from ros_blocks.language.readings import Parse
from ros_blocks.language.signatures import NAME
from ros_blocks.language.terms import Term
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.scene import NAMELESS, Block, Scene

_AN_ID = re.compile(r"(block|cube|number) \d+")


@dataclass(frozen=True)
class LearnedPlaces:
    model: Placer
    nameless: Placer
    """For sentences that name no block."""
    taught: frozenset[str] = frozenset()
    """Names that the model was tuned to take for places, and not for blocks."""

    def place(
        self, parts: Parts, scene: Scene, flat: bool, source: Block | None = None
    ) -> Placement:
        if not scene.blocks:
            raise Refusal(Status.NOT_FOUND, "No blocks are seen; check the camera and block_size.")
        names_one = any(isinstance(part, Block) for part in parts)
        return (self.model if names_one else self.nameless).place(parts, scene, flat, source)

    def names_in(self, terms: Sequence[Term]) -> list[Term]:
        """Those of blocks."""
        return [t for t in terms if t.symbol == NAME and " ".join(t.words) not in self.taught]


def parts_of(words: Sequence[str], span: range, blocks: Mapping[range, Block | None]) -> Parts:
    """The words in `span`, with each name's replaced by its block."""
    parts: dict[int, str | Block | None] = {place: words[place] for place in span}
    for name, block in blocks.items():
        for place in name:
            parts.pop(place, None)
        parts[name[0]] = block
    return [parts[place] for place in sorted(parts)]


def linked_parts(parse: Parse, span: range, sets: Sequence[Term], referents: Referents) -> Parts:
    """A name is the block of its own description, and any further mention of it that block too."""
    said = ((name, one) for one in sets for name in one.all(NAME) if name.span)
    own = {name.span: (name, referents.blocks(one)[-1]) for name, one in said}
    blocks = {n.span: b for n in parse.names for name, b in own.values() if n == name}
    blocks |= {place: block for place, (_, block) in own.items()}
    return parts_of(parse.words, span, {k: block for k, block in blocks.items() if k[0] in span})


def clause_of(step: Term, program: Term, words: Sequence[str]) -> range | None:
    """A step's words: out to the joints that part its names from those of the other steps."""
    own = [place for one in step.walk() for place in one.span]
    others = {
        p for other in program.parts if other is not step for t in other.walk() for p in t.span
    }
    if not program.parts[1:]:
        return range(len(words))
    if not own or others.intersection(range(min(own), max(own))):
        return None
    before = max((place for place in others if place < min(own)), default=None)
    after = min((place for place in others if place > max(own)), default=None)

    def joints(start: int, end: int) -> list[int]:
        return [place for place in range(start + 1, end) if words[place] in JOINTS]

    start = 0 if before is None else max(joints(before, min(own)), default=before) + 1
    return range(
        start, len(words) if after is None else min(joints(max(own), after), default=after)
    )


def guessed_parts(
    selector: ObjectSelector, scene: Scene, words: Sequence[str], names: Sequence[Term]
) -> Parts:
    """For benchmarks, which want every sentence answered: each name is its likeliest block."""
    # The parser marks no name in what it takes for a remark.
    labels = (label for block in scene.blocks for label in spoken_names(block))
    spans = [name.span for name in names] or [
        range(*span) for span in exact_spans(words, {f for one in labels for f, _ in forms_of(one)})
    ]
    blocks = {s: selector.guess(tuple(words[s.start : s.stop]), scene.blocks) for s in spans}
    # Among nameless blocks, a number is far more often a count than an id.
    is_meant = any(
        block.label != NAMELESS or _AN_ID.fullmatch(" ".join(words[span.start - 1 : span.stop]))
        for span, block in blocks.items()
        if block
    )
    return parts_of(words, range(len(words)), blocks if is_meant else {})
