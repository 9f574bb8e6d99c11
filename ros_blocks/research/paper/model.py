"""The paper's network behind the interface of every placement model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ros_blocks.grounding.placer import Calibration, Parts, Placement, Placer
from ros_blocks.inference.networks.placement.batch import Units, ask
from ros_blocks.research.paper.grid import IDS, METRE, board_centre, numbered
from ros_blocks.research.paper.network import OPERATIONS, PaperNetwork, Reading
from ros_blocks.world.pose import Vector, cube_yaw, vector
from ros_blocks.world.scene import Block, Scene

# Blocks with less attention than this need not be on the board.
_ATTENDED = 0.2


class PaperModel(Placer):
    def __init__(self, vocabulary: Sequence[str], layers: int = 4) -> None:
        super().__init__()
        self.network = PaperNetwork(vocabulary, layers)
        self.calibration = Calibration(3)

    @property
    def operation_count(self) -> int:
        return OPERATIONS

    def _place(self, parts: Parts, scene: Scene, flat: bool, source: Block | None) -> Placement:
        question, rows = numbered(ask(parts, scene, flat))
        blocks = [scene.blocks[row] for row in rows]
        reading = self.network.read([question.words], [len(rows)])
        arguments, operations = reading.arguments.softmax(1), reading.operations.softmax(1)
        pose, on_board = self._pose(question.blocks, arguments, operations)
        return Placement(
            block=source or blocks[int(reading.source.argmax())],
            position=vector(Units.of(scene).to_metres(pose[:3])),
            yaw=cube_yaw(float(pose[3])),
            confidence=float(self.calibration(chances_of(reading))) * on_board,
            arguments=dict(
                zip((block.id for block in blocks), arguments[0].tolist(), strict=False)
            ),
            operations=operations[0].tolist(),
        )

    def _apply_operations(
        self, scene: Scene, arguments: list[float], operations: list[float]
    ) -> Vector:
        rows = self.network.basis.new_tensor
        padded = [*arguments, *[0.0] * IDS][:IDS]
        pose, _ = self._pose(ask([], scene, False).blocks[:IDS], rows([padded]), rows([operations]))
        return vector(Units.of(scene).to_metres(pose[:3]))

    def _pose(
        self, blocks: np.ndarray, arguments: Tensor, operations: Tensor
    ) -> tuple[np.ndarray, bool]:
        """Also says whether the arguments fit on the board. If not, the pose means nothing."""
        attended = (arguments[0, : len(blocks)] > _ATTENDED).cpu().numpy()
        centre = board_centre(blocks[attended])
        blocks = blocks - (*centre, 0, 0, 0)
        pose = self.network(self.network.worlds([blocks]), arguments, operations)[0].cpu().numpy()
        on_board = np.abs(blocks[attended, :2]).max(initial=0) < METRE + 0.25
        return pose + np.array([*centre, 0, 0]), bool(on_board)


def chances_of(reading: Reading) -> Tensor:
    """(B, 3): how sure each of the three classifiers is. The paper has no confidence of its own."""
    logits = reading.source, reading.arguments, reading.operations
    return torch.stack([part.softmax(1).amax(1) for part in logits], 1)
