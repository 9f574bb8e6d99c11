"""Replays moves by OpenCV's polygons, with none of the planner's geometry."""

import math
from dataclasses import replace

import cv2
import numpy as np


def rectangle(centre, extent, yaw):
    """In millimetres, as is all below."""
    return cv2.boxPoints(((1000 * centre[0], 1000 * centre[1]), extent, math.degrees(yaw)))


def square(block, shrink=0.0):
    return rectangle(block.position, (1000 * block.size - shrink,) * 2, block.yaw)


def shared(one, other):
    area, outline = cv2.intersectConvexConvex(one, other)
    return outline.reshape(-1, 2) if area > 0.01 else np.zeros((0, 2), np.float32)


def overlap(one, other):
    is_near = math.dist(one.position[:2], other.position[:2]) < one.size + other.size
    return is_near and len(shared(square(one, 0.1), square(other))) > 0


class Table:
    def __init__(self, scene, robot=None):
        self.scene, self.robot = scene, robot
        self.blocks = {block.id: block for block in scene.blocks}

    def beneath(self, block):
        # A twelfth of a block is allowed for uneven tops.
        level = (b for b in self.blocks.values() if abs(b.top - block.bottom) < block.size / 12)
        return [other for other in level if overlap(block, other)]

    def is_on(self, upper, lower):
        upper, lower = self.blocks[upper], self.blocks[lower]
        is_square = math.dist(upper.position[:2], lower.position[:2]) < 0.3 * lower.size
        return lower in self.beneath(upper) and is_square

    def replay(self, moves):
        for move in moves:
            before = self.blocks.pop(move.block)
            assert math.dist(before.position, move.start) < 1e-6
            above = (b for b in self.blocks.values() if b.bottom > before.position[2])
            assert not any(overlap(replace(before, size=0.8 * before.size), b) for b in above)
            block = replace(before, position=move.to, yaw=move.yaw)
            self._check_place(block)
            if self.robot and self.robot.gripper_opening:
                self._check_fingers(before, move.handling.grasp)
                self._check_fingers(block, move.handling.release)
            self.blocks[block.id] = block
        return self

    def _check_place(self, block):
        x, y = np.divide(self.scene.extent(), 2)
        zones = [(-x, x, -y, y), *([self.scene.supply.bounds] if self.scene.supply else [])]
        corners = square(block) / 1000
        assert any(
            (corners >= np.array(zone[::2]) - 1e-5).all()
            and (corners <= np.array(zone[1::2]) + 1e-5).all()
            for zone in zones
        )
        higher = (b for b in self.blocks.values() if b.top > block.bottom + block.size / 12)
        assert not any(overlap(block, other) for other in higher)
        if abs(block.bottom) > 1e-6:
            contacts = [shared(square(block), square(other)) for other in self.beneath(block)]
            centre = tuple(1000 * x for x in block.position[:2])
            assert cv2.pointPolygonTest(cv2.convexHull(np.vstack(contacts)), centre, False) > 0

    def _check_fingers(self, block, yaw):
        width, thickness, _ = self.robot.finger_size
        span = 1000 * width, 1000 * (self.robot.gripper_opening + 2 * thickness)
        fingers = rectangle(block.position, span, yaw)
        higher = (b for b in self.blocks.values() if b.top > block.position[2])
        assert not any(len(shared(fingers, square(other))) for other in higher)
