"""For benchmarks, which want every sentence answered: links each name to its likeliest block."""

from __future__ import annotations

import re
from dataclasses import replace

from ros_blocks.grounding import learned
from ros_blocks.grounding.placer import Parts
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.language.program import Description, Program
from ros_blocks.world.scene import NAMELESS, Block, Scene

_AN_ID = re.compile(r"(block|cube|number) \d+")


def guessed_parts(selector: ObjectSelector, scene: Scene, steps: Program) -> Parts:
    resolver = Resolver(selector, scene.blocks)
    blocks: dict[Description, Block | None] = {}
    waiting = [one for step in steps for one in step.descriptions]
    for one in waiting:
        fitting = resolver.fitting(one) if one.name and not one.is_only_a_name else []
        if fitting and len(selector.named(one.name, scene.blocks)) > 1:
            blocks[one] = fitting[0][-1]
            continue
        waiting += one.landmarks
        if one.name:
            blocks[replace(one.name_alone, text=one.text)] = selector.guess(one.name, scene.blocks)
    # Among nameless blocks, a number is far more often a count than an id.
    meant = (
        b for one, b in blocks.items() if b and (b.label != NAMELESS or _AN_ID.fullmatch(one.text))
    )
    if not any(meant):
        blocks = {}
    return learned.parts_of(steps, blocks)
