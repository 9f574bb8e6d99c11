"""The default placement model's answers, in metres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ros_blocks.grounding.placer import Parts, Placement, Placer
from ros_blocks.inference.questions import ARGUMENTS, UNLINKED, Units, ask, table_arrays
from ros_blocks.inference.runtime import Network
from ros_blocks.inference.tokens import Vocabulary
from ros_blocks.io.settings import Settings
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene


class OperationBasis(Placer):
    operation_count = 74

    def __init__(self, name: str, settings: Settings) -> None:
        definition = "ros_blocks.inference.networks.placement.model:PlacementModel"
        self.network = Network(definition, name, settings)
        self.places = tuple(self.network.arguments.get("places", ()))
        self._vocabulary = Vocabulary(self.network.arguments["vocabulary"])

    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement:
        question, units = ask(parts, scene, flat), Units.of(scene)
        given = np.array([scene.blocks.index(source) if source else UNLINKED])
        inputs = *table_arrays([question], ARGUMENTS), *self._vocabulary.arrays([question.words])
        row, position, yaw, confidence, weights, contradicted, worded, sure = self.network.run(
            "place", given, *inputs
        )
        named = sorted(set(question.links) - {UNLINKED, int(row)})
        against = named and contradicted[named].all()
        return Placement(
            block=scene.blocks[row],
            position=vector(units.to_metres(position)),
            yaw=cube_yaw(float(yaw)),
            confidence=float(confidence),
            arguments=dict(
                zip((b.id for b in scene.blocks), weights.sum(1).tolist(), strict=False)
            ),
            operations=weights.sum(0).tolist(),
            worded_position=vector(units.to_metres(worded[named][sure[named].argmax()]))
            if against
            else None,
        )

    def _apply_operations(
        self, scene: Scene, arguments: list[float], operations: list[float]
    ) -> Vector:
        question = ask(["."], scene, False)
        # A further block of the usual size stands in for the one that moves.
        question = replace(question, blocks=np.vstack([question.blocks, (0, 0, 0.5, 1, 0)]))
        shares, blend = np.array([*arguments, 0], np.float32), np.array(operations, np.float32)
        source, table = np.array([len(arguments)]), table_arrays([question])
        (place,) = self.network.run("apply_operations", shares, blend, source, *table)
        return vector(Units.of(scene).to_metres(place))
