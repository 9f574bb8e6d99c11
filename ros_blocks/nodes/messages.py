"""Converts between our own types and ROS messages."""

from __future__ import annotations

import array
import json
from dataclasses import replace
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from ros_blocks import msg
from ros_blocks.execution.commands import MoveCommand
from ros_blocks.io.files import parse_json
from ros_blocks.io.point_fields import seconds_of
from ros_blocks.motion.waypoints import Route, Waypoint, pose_at, route_of
from ros_blocks.world.id_tensor import IdTensor
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.plan import Move, Plan, Status
from ros_blocks.world.pose import Pose, Vector, vector
from ros_blocks.world.scene import Obstacle, Scene


def header_of(frame_id: str, seconds: float) -> Header:
    whole = int(seconds // 1)
    # A float of today's seconds holds microseconds, and nothing finer.
    stamp = Time(sec=whole, nanosec=min(round((seconds - whole) * 1e6), 999_999) * 1000)
    return Header(frame_id=frame_id, stamp=stamp)


def point_message(place: Any, kind: Any = geometry.Point) -> Any:
    x, y, z = map(float, place)
    return kind(x=x, y=y, z=z)


def pose_message(pose: Pose) -> geometry.Pose:
    x, y, z, w = map(float, pose.orientation)
    return geometry.Pose(
        position=point_message(pose.position), orientation=geometry.Quaternion(x=x, y=y, z=z, w=w)
    )


def vector_of(message: Any) -> Vector:
    return message.x, message.y, message.z


def pose_of(message: geometry.Pose) -> Pose:
    turn = message.orientation
    return Pose(vector_of(message.position), (turn.x, turn.y, turn.z, turn.w))


def scene_message(scene: Scene, header: Header) -> msg.Scene:
    """Its blocks are cubes, so any other shape is an obstacle there."""
    others = (Obstacle(b.position, b.extent, b.yaw) for b in scene.blocks if b.extent)
    blocks = [
        msg.Block(
            id=block.id,
            label=block.label,
            aliases=list(block.aliases),
            size=float(block.size),
            position=point_message(block.position),
            yaw=float(block.yaw),
            confidence=float(block.confidence),
            inferred=block.inferred,
        )
        for block in scene.blocks
        if not block.extent
    ]
    obstacles = [
        msg.Obstacle(
            position=point_message(box.position),
            size=point_message(box.size, geometry.Vector3),
            yaw=box.yaw,
        )
        for box in (*scene.obstacles, *others)
    ]
    return msg.Scene(
        header=header,
        table=pose_message(scene.table),
        workspace=list(map(float, scene.extent())),
        outline=[point_message((*corner, 0)) for corner in scene.outline],
        blocks=blocks,
        obstacles=obstacles,
        objects=list(map(_object_message, scene.objects)),
        still=scene.still,
        estimated_sizes=list(scene.estimated_sizes),
    )


def scene_of(message: msg.Scene | String) -> Scene:
    """Checked as a Scene file is, since any node may publish one."""
    if isinstance(message, String):
        return Scene.from_json(parse_json(message.data))
    table, workspace = pose_of(message.table), list(map(float, message.workspace))
    blocks = [
        {name: getattr(block, name) for name in block.get_fields_and_field_types()}
        | {"position": vector_of(block.position)}
        for block in message.blocks
    ]
    obstacles = [
        {
            name: vector_of(getattr(box, name))
            for name in Obstacle.__dataclass_fields__
            if name != "yaw"
        }
        | {"yaw": box.yaw}
        for box in message.obstacles
    ]
    return Scene.from_json(
        {
            "frame_id": message.header.frame_id,
            "stamp": seconds_of(message.header.stamp),
            "table": {"position": table.position, "orientation": table.orientation},
            "workspace": workspace if any(workspace) else None,
            "outline": [(corner.x, corner.y) for corner in message.outline],
            "blocks": blocks,
            "obstacles": obstacles,
            "objects": list(map(_object_fields, message.objects)),
            "still": message.still,
            "estimated_sizes": list(message.estimated_sizes),
        }
    )


def seen_from(camera: geometry.PointStamped, scene: Scene) -> Scene:
    """The Scene's message has no field for where the camera is."""
    place = vector_of(camera.point)
    if not camera.header.frame_id == scene.frame_id != "" or not np.isfinite(place).all():
        return scene
    return replace(scene, camera=vector(scene.table.inverse().apply(place)))


def _object_message(thing: SceneObject) -> msg.SceneObject:
    return msg.SceneObject(
        id=thing.id,
        label=thing.label,
        score=float(thing.score),
        position=point_message(thing.position),
        size=point_message(thing.size, geometry.Vector3),
        yaw=float(thing.yaw),
        mask_height=thing.mask.height,
        mask_width=thing.mask.width,
        mask_counts=array.array("I", thing.mask.counts),
    )


def _object_fields(thing: msg.SceneObject) -> dict[str, Any]:
    mask = {"size": (thing.mask_height, thing.mask_width), "counts": list(thing.mask_counts)}
    box = {"position": vector_of(thing.position), "size": vector_of(thing.size), "yaw": thing.yaw}
    return {"id": thing.id, "label": thing.label, "score": thing.score, "mask": mask, **box}


def world_message(scene: Scene, header: Header) -> msg.World:
    tensor = IdTensor.of(scene)
    layers, rows, columns = tensor.ids.shape
    return msg.World(
        header=header,
        origin=pose_message(scene.table @ Pose(tensor.corner)),
        cell_size=point_message(tensor.cell, geometry.Vector3),
        layers=layers,
        rows=rows,
        columns=columns,
        ids=array.array("i", tensor.ids.tobytes()),
    )


def plan_message(plan: Plan, stamp: Time, tool_offset: Vector, plan_only: bool) -> msg.Plan:
    moves = []
    for move in plan.moves:
        moves.append(
            msg.PlannedMove(
                block=move.block,
                only_picks=move.only_picks,
                start=point_message(move.start),
                start_yaw=float(move.start_yaw),
                to=point_message(move.to),
                yaw=float(move.yaw),
                confidence=move.confidence,
                **_route_fields(route_of(move, plan.table, tool_offset)),
            )
        )
    return msg.Plan(
        header=Header(frame_id=plan.frame_id, stamp=stamp),
        status=plan.status.value,
        message=plan.message,
        instruction=plan.instruction,
        plan_only=plan_only,
        table=pose_message(plan.table),
        moves=moves,
        selected=[_object_message(plan.selected)] if plan.selected else [],
    )


def plan_json_message(plan: Plan, plan_only: bool) -> String:
    """The Plan's own message lacks some of it, and a new field would break old bags."""
    return String(data=json.dumps(plan.to_json() | {"plan_only": plan_only}))


def plan_of(message: msg.Plan) -> Plan:
    moves = tuple(
        Move(
            move.block,
            vector_of(move.start),
            vector_of(move.to),
            move.yaw,
            move.confidence,
            move.start_yaw,
            only_picks=move.only_picks,
        )
        for move in message.moves
    )
    frame_id, table = message.header.frame_id, pose_of(message.table)
    things = (SceneObject.from_json(_object_fields(one), "selected") for one in message.selected)
    status, selected = Status(message.status), next(things, None)
    return Plan(status, message.message, message.instruction, moves, frame_id, table, selected)


def move_message(command: MoveCommand, header: Header) -> msg.Move:
    return msg.Move(
        header=header,
        id=command.id,
        block=command.block,
        block_size=float(command.block_size),
        **(_route_fields(command.whole, command.waypoints) if command.waypoints else {}),
    )


def command_of(move: msg.Move) -> MoveCommand:
    return MoveCommand(move.id, move.header.frame_id, move.block, move.block_size, route_in(move))


def route_in(move: msg.Move | msg.PlannedMove) -> Route:
    return tuple(Waypoint(w.name, pose_of(w.pose), w.gripper_closed) for w in move.waypoints)


def _route_fields(route: Route, part: Route = ()) -> dict[str, Any]:
    return {
        "pick_pose": pose_message(pose_at(route, "grasp")),
        "target_pose": pose_message(pose_at(route, "release")),
        "waypoints": [
            msg.Waypoint(name=w.name, pose=pose_message(w.pose), gripper_closed=w.gripper_closed)
            for w in part or route
        ],
    }


def image_message(rgb: np.ndarray, header: Header) -> Image:
    height, width, _ = rgb.shape
    data = array.array("B", rgb.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data
    )


def tf_message(header: Header, child: str, pose: Pose) -> TFMessage:
    transform = geometry.Transform(
        translation=point_message(pose.position, geometry.Vector3),
        rotation=pose_message(pose).orientation,
    )
    stamped = geometry.TransformStamped(header=header, child_frame_id=child, transform=transform)
    return TFMessage(transforms=[stamped])
