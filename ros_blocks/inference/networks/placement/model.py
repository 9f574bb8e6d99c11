"""The default placement model: networks trained from different seeds, with pooled candidates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ros_blocks.inference.networks.calibration import Calibration
from ros_blocks.inference.networks.placement import geometry
from ros_blocks.inference.networks.placement.batch import Batch, take
from ros_blocks.inference.networks.placement.ensemble import Predictions, answer
from ros_blocks.inference.networks.placement.network import OperationBasisNetwork
from ros_blocks.inference.networks.words import example_words
from ros_blocks.inference.questions import ARGUMENTS, BLOCK_WORD, UNLINKED, Question, table_arrays

_UNLIKELY, _SURE = 0.15, 0.6


class PlacementModel(nn.Module):
    """Lengths are block lengths. `places` are the names that tuning has made places of."""

    def __init__(
        self,
        vocabulary: Sequence[str],
        width: int = 96,
        members: int = 1,
        places: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.networks = [OperationBasisNetwork(vocabulary, width) for _ in range(members)]
        self.members = nn.ModuleList(self.networks)
        self.calibration = Calibration(2)

    def examples(self, size: int) -> dict[str, tuple[np.ndarray, ...]]:
        rows = np.random.default_rng(0).uniform((-6, -6, 0.5, 1, 0), (6, 6, 0.5, 1, 1), (size, 5))
        words = ("put", BLOCK_WORD, "on", BLOCK_WORD, *["."] * (size - 4))
        links = (UNLINKED, 0, UNLINKED, 1, *[UNLINKED] * (size - 4))
        table = table_arrays([Question(words, links, rows, (8, 8), False)])
        spelt = self.networks[0].embedding.vocabulary.arrays([words[:4] + example_words(size - 4)])
        blend = np.eye(len(self.networks[0].operations.basis), dtype=np.float32)[size]
        return {
            "place": (np.array([UNLINKED]), *table, *spelt),
            "apply_operations": (
                np.eye(size, dtype=np.float32)[0],
                blend,
                np.array([size - 1]),
                *table,
            ),
        }

    def place(self, given: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
        """For one question: the source, the position, the yaw, the confidence, each block's weight
        for each operation, and what `_by_the_words` gives."""
        batch = Batch.of_table(*inputs[:4])
        best, encodings, proposals = answer(self.networks, batch, inputs[4:], given)
        pairs = zip(self.networks, encodings, strict=True)
        wishes = torch.cat([one.wording_head(encoding.said) for one, encoding in pairs]).mean(0)
        # Only the operations on one argument form a basis; the rest of the weight is left out.
        count, weights = ARGUMENTS * len(self.networks[0].operations.basis), []
        for proposal in proposals:
            shares = proposal.log_weight[0, :count].exp().view(ARGUMENTS, -1)
            weights.append(batch.is_row(proposal.arguments[0]).float().T @ shares)
        pose = best.source[0], best.position[0], best.yaw[0], self.calibration(best.chances)[0]
        return *pose, torch.stack(weights).mean(0), *_by_the_words(batch, best, wishes)

    def apply_operations(
        self, shares: Tensor, blend: Tensor, source: Tensor, *table: Tensor
    ) -> tuple[Tensor]:
        batch = Batch.of_table(*table)
        basis = torch.stack([network.operations.basis for network in self.networks]).mean(0)
        centre, size = shares @ batch.position[0], (shares * batch.size[0]).sum()
        place = centre[:2] + (size + 1) / 2 * blend @ basis
        headroom = (blend * self.networks[0].operations.headroom).sum()
        ceiling = centre[2] + size * (headroom - 0.5) + 0.25
        landing = geometry.land(batch, source, place[None, None], ceiling[None, None])
        return (landing.position[0, 0],)


def _by_the_words(batch: Batch, best: Predictions, wishes: Tensor) -> tuple[Tensor, ...]:
    """From each block: whether the words contradict the answer, their own place, and how sure."""
    contact = (batch.size[0] + take(batch.size, best.source))[:, None] / 2
    chances, likeliest = geometry.as_worded((best.position - batch.position[0]) / contact, wishes)
    sure, _ = geometry.as_worded(likeliest, wishes)
    # Words such as "between" leave the offset open, and so contradict none.
    contradicted = ((chances < _UNLIKELY) & (sure > _SURE)).any(1)
    return contradicted, batch.position[0] + contact * likeliest, sure.amin(1)
