"""Fixed geometric features of blocks and candidate places. Nothing here is learned."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from ros_blocks.inference.networks.placement.batch import Batch, take

BLOCK_FEATURES, PAIR_FEATURES, PLACE_FEATURES = 20, 30, 17
# Curves over a place's offset from an argument: first knot, knot spacing, number of knots.
_CURVES = ((-4.5, 0.5, 19), (-4.5, 0.5, 19), (-2.0, 1.0, 5), (0.0, 0.5, 10))
_TRENDS = 7
_WISH_PARTS = [*(knots for _, _, knots in _CURVES), _TRENDS]
WISHES = sum(_WISH_PARTS)
# Footprints that overlap by less than this share are side by side. Right for 98% of v2's moves.
_SIDE_BY_SIDE = 0.15


def _hypot(x: Tensor, y: Tensor) -> Tensor:
    """ONNX has none."""
    return (x * x + y * y).sqrt()


def _bumps(values: Tensor, centres: tuple[float, ...], width: float) -> Tensor:
    """A triangular bump at each centre, along a new last axis."""
    distance = (values[..., None] - values.new_tensor(centres)).abs_()
    return distance.mul_(-1 / width).add_(1).clamp_(min=0)


def block_features(batch: Batch) -> Tensor:
    """(B, N, BLOCK_FEATURES): each block's place on the table and among its neighbours."""
    offset = batch.position[:, None] - batch.position[:, :, None]
    dx, dy, dz = offset.unbind(-1)
    others = batch.present[:, None] & (offset.abs().sum(-1) > 1e-3)
    across = torch.maximum(dx.abs(), dy.abs())
    in_column = others & (across < 1 - _SIDE_BY_SIDE)
    touching = others & (across < 1.3) & (dz.abs() < 0.5)
    count = batch.present.sum(1, keepdim=True)
    height = batch.position[..., 2]
    features = [
        *(batch.position[..., :2] / batch.half_extent[:, None]).clamp(-1.5, 1.5).unbind(-1),
        height.clamp(max=10) / 3,
        height > 1,
        height > height.amax(1, keepdim=True) - 0.3,
        (in_column & (dz > 0.5)).any(2),
        (in_column & (dz < -0.5)).sum(2).clamp(max=4) / 2,
        touching.sum(2).clamp(max=6) / 3,
        (others & (across < 2.5)).sum(2).clamp(max=12) / 6,
        *(
            (touching & (along > 0.6) & (aside.abs() < 0.6)).any(2)
            for along, aside in ((dx, dy), (-dx, dy), (dy, dx), (-dy, dx))
        ),
        (others & (dx > 0.3)).sum(2) / count,
        (others & (dy > 0.3)).sum(2) / count,
        torch.sin(4 * batch.yaw),
        torch.cos(4 * batch.yaw),
        batch.named,
        batch.mentions.sum(2).clamp(max=3) / 2,
        batch.flat[:, None].expand_as(height),
    ]
    return torch.stack([feature.float() for feature in features], -1)


def pair_features(batch: Batch) -> Tensor:
    """(B, N, N, PAIR_FEATURES): where the second block lies, seen from the first."""
    offset = batch.position[:, None] - batch.position[:, :, None]
    distance = offset[..., :2].norm(dim=-1, keepdim=True)
    return torch.cat(
        [
            _bumps(offset[..., :2], (-2, -1, -0.5, 0, 0.5, 1, 2), 0.6).flatten(-2),
            _bumps(offset[..., 2], (-1, 0, 1), 1),
            _bumps(distance[..., 0], (0, 1, 1.5, 2, 3, 5), 1),
            torch.tanh(offset / 3),
            offset[..., :2] / (distance + 0.3),
            torch.exp(-distance / 3),
            batch.named[:, None, :, None].expand_as(distance),
        ],
        -1,
    )


@dataclass(frozen=True)
class Landing:
    """What happens to the moved block when it is lowered at each of C places."""

    position: Tensor  # (B, C, 3)
    features: Tensor  # (B, C, PLACE_FEATURES)
    neighbour: Tensor  # (B, C): the row of the block that it ends nearest to


def land(batch: Batch, source: Tensor, places: Tensor, ceiling: Tensor) -> Landing:
    """Lowers the source block at `places` (B, C, 2) until the table or a block stops it.

    It passes through blocks whose tops are above `ceiling` (B, C), and ends colliding with them.
    """
    size = take(batch.size, source)[:, None]
    stays = batch.present & ~batch.is_row(source)
    # Pairs are (B, N, C), since ONNX Runtime is slow along a last axis as short as the blocks'.
    x, y = places[..., 0], places[..., 1]
    reach, away = (batch.size + size)[..., None] / 2, (~stays)[..., None] * 100.0
    dx = (x[:, None] - batch.position[..., :1]) / reach + away
    dy = (y[:, None] - batch.position[..., 1:2]) / reach + away
    gap_x, gap_y = dx.abs(), dy.abs()
    across = torch.maximum(gap_x, gap_y)
    tops = batch.position[..., 2:] + batch.size[..., None] / 2
    beneath = (across < 1 - _SIDE_BY_SIDE) & (tops < ceiling[:, None]) & ~batch.flat[:, None, None]
    floor = (beneath * tops).amax(1)
    height = floor + size / 2

    overlap_x, overlap_y = (1 - gap_x).clamp_(min=0), (1 - gap_y).clamp_(min=0)
    overlap = overlap_x * overlap_y
    step = tops - floor[:, None]
    carried = overlap * (step.abs() < 0.25)
    alongside = (step > 0.25) & (batch.position[..., 2:] < height[:, None] + 0.5)
    support = carried.sum(1)
    lean = torch.maximum((carried * dx).sum(1).abs(), (carried * dy).sum(1).abs())
    touching = alongside & (across < 1.25)
    near = across < 3.5
    in_row, in_column = gap_x < 0.12, gap_y < 0.12
    start_x, start_y, _ = take(batch.position, source).split(1, -1)
    half_x, half_y = batch.half_extent.split(1, -1)
    features = [
        floor > 0.25,
        (floor / 3).clamp(max=3),
        support.clamp(max=1.2),
        (carried > 0.08).float().sum(1).clamp(max=4) / 2,
        lean / (support + 1e-3),
        (overlap * alongside).sum(1).clamp(max=1.5) * 2,
        (touching & (in_row | in_column)).float().sum(1).clamp(max=4) / 2,
        touching.float().sum(1).clamp(max=6) / 3,
        (near & in_row).float().sum(1).clamp(max=4) / 2,
        (near & in_column).float().sum(1).clamp(max=4) / 2,
        (alongside & near).float().sum(1).clamp(max=8) / 4,
        across.amin(1).clamp(max=4) / 2,
        (torch.maximum(x.abs() - half_x, y.abs() - half_y) + size / 2).clamp(0, 2),
        (x / half_x).clamp(-1.5, 1.5),
        (y / half_y).clamp(-1.5, 1.5),
        torch.maximum((x - start_x).abs(), (y - start_y).abs()) < 0.3,
        height > (batch.position[..., 2] * stays).amax(1, keepdim=True) + 0.5,
    ]
    return Landing(
        position=torch.cat([places, height[..., None]], -1),
        features=torch.stack([feature.float() for feature in features], 1).transpose(1, 2),
        neighbour=(across + step.abs() * (0.5 * (floor > 0.25))[:, None]).argmin(1),
    )


def agreement(offset: Tensor, wishes: Tensor) -> Tensor:
    """How well places suit what the sentence wishes of each argument: (B, arguments, C).

    `offset` (B, arguments, 3, C) is from the argument to the place. `wishes` (B, arguments,
    WISHES) holds the knots of a curve each over x, y, z and distance, then weights of trends.
    """
    x, y, z = offset.unbind(2)
    distance = _hypot(x, y)
    *curves, weights = wishes.split(_WISH_PARTS, -1)
    trends = [
        torch.tanh(2 * x),
        torch.tanh(2 * y),
        x / (distance + 0.3),
        y / (distance + 0.3),
        (1 - 6 * x.abs()).clamp_(min=0),
        (1 - 6 * y.abs()).clamp_(min=0),
        (1 - 2 * (x.abs() - y.abs()).abs()).clamp_(min=0),
    ]
    total = (torch.stack(trends, 2) * weights[..., None]).sum(2)
    for value, curve, (first, step, knots) in zip(
        (x, y, z, distance), curves, _CURVES, strict=True
    ):
        along = ((value - first) / step).clamp_(0, knots - 1.001)
        knot = along.long()
        # torch.lerp exports with a slow branch.
        below, above = curve.gather(2, knot), curve.gather(2, knot + 1)
        total = total + below + (above - below) * (along - knot)
    return total


def surprise(offset: Tensor, wishes: Tensor) -> Tensor:
    """How unlikely `offset` (..., 3) is, if each curve of `wishes` (..., WISHES) holds logits."""
    curves = wishes.split(_WISH_PARTS, -1)
    total = torch.zeros_like(offset[..., :1])
    for value, curve, (first, step, knots) in zip(
        offset.split(1, -1), curves, _CURVES, strict=False
    ):
        along = ((value - first) / step).clamp(0, knots - 1.001)
        knot, chances = along.long(), curve.log_softmax(-1)
        total = total - torch.lerp(
            chances.gather(-1, knot), chances.gather(-1, knot + 1), along - knot
        )
    return total[..., 0]


def as_worded(offset: Tensor, wishes: Tensor) -> tuple[Tensor, Tensor]:
    """By `wishes`, for each axis: the chance of about `offset` (..., 3), and the likeliest one."""
    curves = wishes.split(_WISH_PARTS, -1)
    chances, likeliest = [], []
    for value, curve, (first, step, knots) in zip(
        offset.split(1, -1), curves, _CURVES, strict=False
    ):
        places = first + step * torch.arange(knots, device=offset.device)
        near = (places - value.clamp(first, first + step * (knots - 1))).abs() <= 0.55
        chances.append((curve.softmax(-1) * near).sum(-1))
        likeliest.append(places[curve.argmax(-1)])
    return torch.stack(chances, -1), torch.stack(likeliest, -1)


def squared_up(batch: Batch, source: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
    """The yaw of the block nearest to `position` (B, 3), and how nearly, from 0 to 1, that place
    is centred on its top or flush with one of its sides.
    """
    offset = batch.offsets_to(position, source)
    nearest = offset.norm(dim=-1).masked_fill(batch.is_row(source) | ~batch.present, 100).argmin(1)
    (x, y, z), yaw = take(offset, nearest).unbind(-1), take(batch.yaw, nearest)
    own_axes = torch.stack([x * yaw.cos() + y * yaw.sin(), y * yaw.cos() - x * yaw.sin()]).abs()
    on_top = _hypot(x, y) + (z - 1).abs()
    beside = _hypot(own_axes.amax(0) - 1, own_axes.amin(0)) + z.abs()
    return yaw, (2 - torch.minimum(on_top, beside) / 0.2).clamp(0, 1)
