"""How near the arm, and what it carries, come to the table, to things, and to the arm itself."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import mujoco
import numpy as np

from ros_blocks.motion.arm.gripper import Gripper
from ros_blocks.motion.arm.kinematics import Kinematics, body_name, quaternion_of, spec_of
from ros_blocks.motion.arm.pieces import Piece
from ros_blocks.world.body import Box
from ros_blocks.world.errors import InputError

HORIZON = 0.03
"""In metres. A wider gap counts as this."""
# In metres, the room that each must keep. A carried block starts out touching its neighbours, and
# may be measured as a little inside them.
_LINK_ROOM, _HAND_ROOM, _BLOCK_ROOM, _OWN_ROOM = 0.004, 0.0005, -0.003, 0.004
_MOVING, _STANDING, _THING = 1, 2, 4
_LEAST_STEP = 0.002
_SAMPLES, _ALWAYS = 200, 0.95
# Room for so many things is compiled at once, since compiling again would delay a halt.
_BOXES = 200


class Collider:
    """`may_touch` are pairs of links. Further ones are found by sampling."""

    def __init__(
        self,
        kinematics: Kinematics,
        gripper: Gripper,
        rest: np.ndarray,
        may_touch: Collection[frozenset[str]],
    ) -> None:
        self._kinematics, self._gripper = kinematics, gripper
        description, chain = kinematics.description, kinematics.chain
        self._pieces = {
            link: gripper.pieces.get(link) or [Piece.around(mesh.vertices) for mesh in meshes]
            for link, meshes in description.shapes.items()
            if meshes
        }
        self._depth = {
            link: sum(joint in chain for joint in description.way_to(link)) for link in self._pieces
        }
        self._needed = {
            frozenset(pair): _OWN_ROOM
            for pair in combinations(self._pieces, 2)
            if abs(self._depth[pair[0]] - self._depth[pair[1]]) > 1
            and frozenset(pair) not in may_touch
        }
        """The gap that each pair of links must keep. A pair that is not here may touch."""
        self.checks = 0
        self._boxes: Sequence[Box] = ()
        self._compile(_BOXES)
        self.set_fingers(gripper.open)
        self._allow_what_always_touches(rest)
        self._compile(_BOXES)
        self.levers = self._levers()
        """For each joint, the most that any point moves when it moves by one unit."""

    def _compile(self, boxes: int) -> None:
        spec = spec_of(self._kinematics.description, self._kinematics.root)
        # The midphase's bounds are fixed when compiling, and the boxes change size afterwards.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        for link, pieces in self._pieces.items():
            bit, meets = (_MOVING, _MOVING) if self._depth[link] else (_STANDING, _MOVING)
            for number, piece in enumerate(pieces):
                name = f"{link} {number}"
                mesh = spec.add_mesh(name=name, uservert=piece.points.ravel())
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
                geom = spec.body(body_name(link)).add_geom(type=mujoco.mjtGeom.mjGEOM_MESH)
                geom.meshname, geom.contype, geom.conaffinity, geom.margin = (
                    name,
                    bit,
                    meets,
                    _OWN_ROOM,
                )
        for pair in combinations(self._pieces, 2):
            if frozenset(pair) not in self._needed:
                spec.add_exclude(bodyname1=body_name(pair[0]), bodyname2=body_name(pair[1]))
        carried = spec.body(body_name(self._kinematics.tool)).add_body(
            name="carried", pos=(0, 0, 1)
        )
        for link in set(self._gripper.links) & self._pieces.keys():
            spec.add_exclude(bodyname1="carried", bodyname2=body_name(link))
        shape = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (1, 1, 1), "conaffinity": _MOVING}
        carried.add_geom(name="carried", contype=_MOVING, margin=_OWN_ROOM, **shape)
        for number in range(boxes):
            body = spec.worldbody.add_body(mocap=True)
            body.add_geom(
                name=f"box {number}", contype=_THING, margin=HORIZON + _LINK_ROOM, **shape
            )
        self._model = model = spec.compile()
        self._data, self._first_box = mujoco.MjData(model), model.geom("box 0").id
        self._carried = model.geom("carried").id
        self._names = [
            model.body(body).name.removeprefix(body_name("")) for body in model.geom_bodyid
        ]
        self._room = self._rooms()
        self.carry(None)
        self.set_boxes(self._boxes)

    def _rooms(self) -> np.ndarray:
        """For each pair of geoms."""
        names, first = self._names, self._first_box
        rooms = np.full((len(names),) * 2, _OWN_ROOM)
        for a, b in combinations(range(first), 2):
            rooms[a, b] = rooms[b, a] = self._needed.get(frozenset((names[a], names[b])), _OWN_ROOM)
        own = np.array(
            [_HAND_ROOM if n in self._gripper.links else _LINK_ROOM for n in names[:first]]
        )
        own[self._carried] = _BLOCK_ROOM
        rooms[:first, first:], rooms[first:, :first] = own[:, None], own
        return rooms

    def _allow_what_always_touches(self, rest: np.ndarray) -> None:
        """A hull is larger than its link, so near links may seem to touch when they do not."""
        samples = [self._own_gaps(joints) for joints in self._kinematics.samples[:_SAMPLES]]
        at_rest = self._own_gaps(rest)
        for pair in list(self._needed):
            gaps = np.array([sample.get(pair, math.inf) for sample in samples])
            a, b = sorted(pair, key=self._depth.__getitem__)
            touches_at_rest = at_rest.get(pair, math.inf) <= 0
            if (gaps <= 0).mean() > _ALWAYS or (
                touches_at_rest and self._depth[b] - self._depth[a] < 3
            ):
                del self._needed[pair]
            elif touches_at_rest:
                raise InputError(f"at rest_joints, {b} touches {a}")
            elif (gaps < _OWN_ROOM).mean() > 0.3 or at_rest.get(pair, math.inf) < _OWN_ROOM:
                self._needed[pair] = 0.0

    def _own_gaps(self, joints: np.ndarray) -> Mapping[frozenset[str], float]:
        pairs, gaps = self._contacts(joints)
        order = np.argsort(-gaps)
        return {frozenset(self._names[geom] for geom in pairs[k]): gaps[k] for k in order}

    def _levers(self) -> np.ndarray:
        levers, kinematics = np.zeros(len(self._kinematics.chain)), self._kinematics
        joints = [self._model.joint(joint.name).id for joint in kinematics.chain]
        depths = np.array([self._depth.get(name, 0) for name in self._names])
        for sample in kinematics.samples[:_SAMPLES]:
            self._contacts(sample)
            for row, joint in enumerate(joints):
                arms = np.cross(
                    self._data.geom_xpos - self._data.xanchor[joint], self._data.xaxis[joint]
                )
                reach = np.linalg.norm(arms, axis=1) + self._model.geom_rbound
                levers[row] = max(levers[row], reach[depths > row].max(initial=0))
        # A carried block reaches a little past the fingers.
        return np.where(
            [joint.kind == "prismatic" for joint in kinematics.chain], 1, levers + HORIZON
        )

    def set_boxes(self, boxes: Sequence[Box]) -> None:
        self._boxes = boxes
        if len(boxes) > self._model.nmocap:
            self._compile(2 * len(boxes))
            return
        self._data.mocap_pos[: len(boxes)] = np.reshape(
            [box.pose.position for box in boxes], (-1, 3)
        )
        self._data.mocap_quat[: len(boxes)] = np.reshape(
            [quaternion_of(b.pose) for b in boxes], (-1, 4)
        )
        self._resize(slice(self._first_box, self._first_box + len(boxes)), [b.size for b in boxes])
        self._switch(np.arange(self._first_box, self._model.ngeom), _THING, len(boxes))

    def set_fingers(self, *positions: float) -> None:
        """Gaps hold for each of these."""
        self._states = []
        for position in positions:
            self._gripper.set(position)
            self._states.append(self._kinematics.qpos.copy())

    def carry(self, box: Box | None) -> None:
        """Its pose is in tool_frame."""
        self._switch(np.array([self._carried]), _MOVING, box is not None)
        if box:
            body = self._model.body("carried")
            body.pos, body.quat = box.pose.position, quaternion_of(box.pose)
            self._resize(slice(self._carried, self._carried + 1), [box.size])

    def _resize(self, geoms: slice, sizes: Sequence[Sequence[float]]) -> None:
        model, halves = self._model, np.reshape(sizes, (-1, 3)) / 2
        model.geom_size[geoms] = model.geom_aabb[geoms, 3:] = halves
        model.geom_rbound[geoms] = np.linalg.norm(halves, axis=1)

    def _switch(self, geoms: np.ndarray, bit: int, count: int) -> None:
        """The first `count` of them collide."""
        model, is_on = self._model, np.arange(len(geoms)) < count
        bodies = model.geom_bodyid[geoms]
        model.geom_contype[geoms] = model.body_contype[bodies] = bit * is_on
        model.geom_conaffinity[geoms] = model.body_conaffinity[bodies] = _MOVING * is_on

    def _contacts(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        data, pairs, gaps = self._data, [], []
        for state in self._states:
            state[self._kinematics.rows] = joints
            data.qpos[:] = state
            mujoco.mj_kinematics(self._model, data)
            mujoco.mj_collision(self._model, data)
            contacts = data.contact
            pairs.append(contacts.geom.copy())
            gaps.append(contacts.dist.copy())
        return (np.concatenate(pairs), np.concatenate(gaps)) if pairs[1:] else (pairs[0], gaps[0])

    def _gaps(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pairs, gaps = self._contacts(joints)
        ours, theirs = pairs.T
        gaps -= self._room[ours, theirs]
        # Some links are always near each other, which must not make every gap look small.
        gaps[(np.maximum(ours, theirs) < self._first_box) & (gaps >= 0)] = HORIZON
        return pairs, gaps

    def gap(self, joints: np.ndarray) -> float:
        """In metres, beyond the room that each part must keep. Negative where that is lost."""
        return float(self._gaps(joints)[1].min(initial=HORIZON))

    def first_within(self, start: np.ndarray, end: np.ndarray, room: float) -> np.ndarray | None:
        """The first state on the straight way whose gap is less than `room`, if there is one.

        No step moves a point further than the last gap, so nothing thin is passed through.
        """
        length, done = float(np.abs(end - start) @ self.levers), 0.0
        while True:
            joints = start + (end - start) * min(done / (length or 1), 1)
            gap, self.checks = self.gap(joints), self.checks + 1
            if gap < room:
                return joints
            if done >= length:
                return None
            done += max(gap, _LEAST_STEP)

    def nearest(self, joints: np.ndarray) -> tuple[str, object]:
        """A link, and the thing that it is nearest to; or None, where that is the arm itself."""
        pairs, gaps = self._gaps(joints)
        own, other = sorted(pairs[gaps.argmin()])
        is_a_box = other >= self._first_box
        return self._names[own], self._boxes[other - self._first_box].thing if is_a_box else None
