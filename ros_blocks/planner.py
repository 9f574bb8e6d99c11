"""From an instruction and a Scene to a Plan: read, select, place, check."""

from __future__ import annotations

import math
from dataclasses import replace

import torch

from ros_blocks.language.quantities import stated_measure
from ros_blocks.language.reader import Action, Mention, Reader, Step
from ros_blocks.language.words import split_words
from ros_blocks.models import choose_device, load_weights, weights_file
from ros_blocks.placement.base import Parts, Placement, Placer
from ros_blocks.placement.model import PlacementModel
from ros_blocks.placement.paper.model import PaperModel
from ros_blocks.selection.names import hints
from ros_blocks.selection.selector import ObjectSelector, spoken_names
from ros_blocks.settings import Settings
from ros_blocks.world import feasibility
from ros_blocks.world.describing import describe_move
from ros_blocks.world.plan import Move, Plan, Refusal, Status
from ros_blocks.world.pose import cube_yaw
from ros_blocks.world.scene import Block, Scene

LONGEST_INSTRUCTION = 2000
_EXAMPLE = '"Put the red block on the blue block."'
_NOT_A_MOVE = {
    Action.ROTATE: "Turning a block on the spot is not supported. Say where to put it.",
    Action.SEVERAL_MOVES: "That asks for several moves. Give them one at a time.",
    Action.NO_DESTINATION: f"Say both which block to move and where to, as in {_EXAMPLE}",
    Action.NOT_AN_ORDER: f"That is no order to move a block. Try one like {_EXAMPLE}",
}
# A doubt about whether it is an order at all weighs more than one about where it leads.
_SURE_OF_THE_ACTION = 0.8


class Planner:
    """Loads the models once; `plan` keeps nothing from one call to the next."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        self.device = device = choose_device(settings.device)
        self._reader = load_weights(weights_file("reader", settings.models), Reader, device)
        self._selector = ObjectSelector(device)
        kind = PaperModel if settings.placement == "paper" else PlacementModel
        weights = weights_file(settings.placement_file, settings.models)
        self.model: Placer = load_weights(weights, kind, device)

    def plan(self, scene: Scene | None, instruction: str, *, force: bool = False) -> Plan:
        """Always answers; a refusal is a Plan too.

        `force` is for benchmarks: one best-guess move, whatever the confidence or the physics.
        """
        frame = scene or Scene(frame_id="")
        try:
            if force and scene is not None and scene.blocks:
                before, after, confidence = self._guess(scene, instruction)
            else:
                before, after, confidence = self._decide(scene, instruction)
        except Refusal as refusal:
            return Plan(refusal.status, str(refusal), instruction, (), frame.frame_id, frame.table)
        move = Move(before.id, before.position, after.position, after.yaw, confidence, before.yaw)
        message = describe_move(frame, after)
        return Plan(Status.OK, message, instruction, (move,), frame.frame_id, frame.table)

    def linked(self, scene: Scene, instruction: str) -> Parts:
        """The sentence with each name replaced by its block.

        Raises Refusal where that is in doubt.
        """
        return self._linked(self._read(_words_of(instruction), scene), scene)

    def guessed(self, scene: Scene, instruction: str) -> Parts:
        """As `linked`, but a doubtful name gets its likeliest block, or None."""
        step = self._read(split_words(instruction) or (".",), scene)
        return [
            self._selector.guess(part, scene.blocks) if isinstance(part, Mention) else part
            for part in step.parts
        ]

    def _decide(self, scene: Scene | None, instruction: str) -> tuple[Block, Block, float]:
        step = self._read(_words_of(instruction), scene or Scene())
        _check_is_a_move(step)
        if scene is None:
            raise Refusal(Status.NO_SCENE, "There is no Scene yet. Check that the camera runs.")
        parts = self._linked(step, scene)
        meant = [part for part in parts if isinstance(part, Block)]
        placement = self.model.place(parts, scene, self.settings.flat)
        if placement.block not in meant:
            raise Refusal(Status.NOT_UNDERSTOOD, _NOT_A_MOVE[Action.NO_DESTINATION])
        feasibility.check_pick(scene, placement.block)
        for block in meant:
            feasibility.check_seen(scene, block)
        self._check_wording(scene, placement)
        # A taken place lowers the confidence, and is then the more useful thing to be told of.
        self._check_confidence(placement, self.settings.min_confidence / 2)
        after = feasibility.settle(scene, placement.moved, self.settings.clearance)
        self._check_confidence(placement, self.settings.min_confidence)
        _check_it_moves(placement.block, after)
        return placement.block, after, placement.confidence

    def _guess(self, scene: Scene, instruction: str) -> tuple[Block, Block, float]:
        placement = self.model.place(self.guessed(scene, instruction), scene, self.settings.flat)
        return placement.block, placement.moved, placement.confidence

    def _linked(self, step: Step, scene: Scene) -> Parts:
        return [
            self._selector.select(part, scene.blocks) if isinstance(part, Mention) else part
            for part in step.parts
        ]

    def _read(self, words: tuple[str, ...], scene: Scene) -> Step:
        labels = [name for block in scene.blocks for name in spoken_names(block)]
        return self._reader.read(words, torch.as_tensor(hints(words, labels), device=self.device))

    def _check_wording(self, scene: Scene, placement: Placement) -> None:
        """The corpus never asks for a place that is taken, so a model would pick another one."""
        if placement.worded_position:
            asked_for = replace(placement.moved, position=placement.worded_position)
            feasibility.settle(scene, asked_for, self.settings.clearance)
            raise Refusal(
                Status.NOT_UNDERSTOOD,
                f"It is unclear where {placement.block.name} should go: the words and the blocks "
                "suggest different places. Name one block that it goes on or beside, and the side.",
            )

    def _check_confidence(self, placement: Placement, least: float) -> None:
        if not placement.confidence >= least:
            raise Refusal(
                Status.NOT_UNDERSTOOD,
                f"It is unclear where {placement.block.name} should go (confidence "
                f"{placement.confidence:.2f}, below min_confidence "
                f"{self.settings.min_confidence:g}). "
                "Name one block that it goes on or beside, and the side.",
            )


def _words_of(instruction: str) -> tuple[str, ...]:
    if len(instruction) > LONGEST_INSTRUCTION:
        raise Refusal(
            Status.NOT_UNDERSTOOD,
            f"The instruction has {len(instruction):,} characters, and the limit is "
            f"{LONGEST_INSTRUCTION:,}. Shorten it.",
        )
    words = split_words(instruction)
    if not words:
        raise Refusal(Status.NOT_UNDERSTOOD, f"The instruction is empty. Try {_EXAMPLE}")
    return words


def _check_is_a_move(step: Step) -> None:
    if step.action is Action.STOP:
        raise Refusal(Status.CANCELLED, "Stopped. Give a new instruction to go on.")
    if step.action is not Action.MOVE:
        raise Refusal(Status.NOT_UNDERSTOOD, _NOT_A_MOVE[step.action])
    if step.confidence < _SURE_OF_THE_ACTION or not step.mentions:
        raise Refusal(Status.NOT_UNDERSTOOD, f"It is unclear what that asks for. Try {_EXAMPLE}")
    measure = stated_measure([part if isinstance(part, str) else str(part) for part in step.parts])
    if measure:
        raise Refusal(
            Status.NOT_UNDERSTOOD,
            f'Lengths and angles in units, such as "{measure}", are not supported. '
            'Count in blocks: "two spaces left of blue".',
        )


def _check_it_moves(before: Block, after: Block) -> None:
    turn = abs(cube_yaw(after.yaw - before.yaw))
    if math.dist(before.position, after.position) < 0.15 * before.size and turn < math.radians(10):
        raise Refusal(
            Status.INFEASIBLE, f"{before.name} would stay where it is. Name another place for it."
        )
