"""The paper's answers, behind the interface of every placement model."""

from __future__ import annotations

import numpy as np

from ros_blocks.grounding.placer import Parts, Placement, Placer
from ros_blocks.inference.questions import Units, ask
from ros_blocks.inference.runtime import Network
from ros_blocks.io.settings import Settings
from ros_blocks.research.paper.grid import (
    IDS,
    METRE,
    OPERATIONS,
    WordRows,
    board_centre,
    id_grid,
    numbered,
)
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

# Blocks with less attention than this need not be on the board.
_ATTENDED = 0.2


class PaperPlacer(Placer):
    operation_count = OPERATIONS

    def __init__(self, name: str, settings: Settings) -> None:
        self.network = Network("ros_blocks.research.paper.network:PaperModel", name, settings)
        self._rows = WordRows(self.network.arguments["vocabulary"])

    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement:
        question, rows = numbered(ask(parts, scene, flat))
        blocks, words = [scene.blocks[row] for row in rows], self._rows.of([question.words])
        row, arguments, operations, sure = self.network.run("read", words, np.array([len(rows)]))
        pose, on_board = self._pose(question.blocks, arguments, operations)
        return Placement(
            block=source or blocks[row],
            position=vector(Units.of(scene).to_metres(pose[:3])),
            yaw=cube_yaw(float(pose[3])),
            confidence=float(sure) * on_board,
            arguments=dict(zip((block.id for block in blocks), arguments.tolist(), strict=False)),
            operations=operations.tolist(),
        )

    def _apply_operations(
        self, scene: Scene, arguments: list[float], operations: list[float]
    ) -> Vector:
        padded, blend = (
            np.array(one, np.float32) for one in ([*arguments, *[0] * IDS], operations)
        )
        pose, _ = self._pose(ask([], scene, False).blocks[:IDS], padded[:IDS], blend)
        return vector(Units.of(scene).to_metres(pose[:3]))

    def _pose(
        self, blocks: np.ndarray, arguments: np.ndarray, operations: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """Also says whether the arguments fit on the board. If not, the pose means nothing."""
        attended = arguments[: len(blocks)] > _ATTENDED
        centre = board_centre(blocks[attended])
        blocks = blocks - (*centre, 0, 0, 0)
        world = id_grid(blocks, self.network.arguments.get("layers", 4))
        (pose,) = self.network.run("pose", world[None], arguments[None], operations[None])
        on_board = np.abs(blocks[attended, :2]).max(initial=0) < METRE + 0.25
        return pose[0] + np.array([*centre, 0, 0]), bool(on_board)
