"""What is on the table. Lengths are metres and angles radians, in the table frame."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from ros_blocks.world import values
from ros_blocks.world.errors import InputError
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.pose import Pose, Vector, rounded, vector
from ros_blocks.world.shapes import CUBE, KINDS, Shape
from ros_blocks.world.zone import Zone

SCENE_FORMAT = 1
NAMELESS = "block"
SMALLEST_BLOCK, LARGEST_BLOCK = 0.005, 1.0
MOST_THINGS = 5000


@dataclass(frozen=True)
class Block:
    """It rests flat. `position` is its centre, and `size` its height, which is a cube's edge."""

    id: int
    label: str
    size: float
    position: Vector
    yaw: float = 0.0
    confidence: float = 1.0
    inferred: bool = False
    """Not seen itself: it must be there to hold up another, or is hidden where it last was."""
    aliases: tuple[str, ...] = ()
    shape: str = CUBE
    extent: Vector | None = None
    """Along its own x, y and z. None for a cube."""
    maybe: tuple[str, ...] = ()
    """Other colours that it could be, if the camera leaves that in doubt."""

    @property
    def form(self) -> Shape:
        return Shape(self.shape, self.extent or (self.size,) * 3)

    def shaped(self, form: Shape) -> Block:
        extent = None if form.kind == CUBE else form.extent
        return replace(self, size=form.extent[2], shape=form.kind, extent=extent)

    @property
    def sides(self) -> tuple[float, float]:
        """Seen from above, along its own x and y."""
        return self.extent[:2] if self.extent else (self.size, self.size)

    @property
    def length(self) -> float:
        return self.sides[0]

    @property
    def width(self) -> float:
        """It is grasped across this."""
        return self.sides[1]

    @property
    def top(self) -> float:
        return self.position[2] + self.size / 2

    @property
    def bottom(self) -> float:
        return self.position[2] - self.size / 2

    @property
    def name(self) -> str:
        """What to call it in a message to the user."""
        if self.label == NAMELESS:
            return f"block {self.id}"
        return self.label if self.shape == CUBE else f"the {self.label} {self.form.words[0]}"

    def answers_to(self, name: str) -> bool:
        return name.casefold() in (
            one.casefold() for one in (self.label, *self.aliases, *self.form.words)
        )

    def to_json(self) -> dict[str, Any]:
        size, yaw, confidence = rounded((self.size, self.yaw, self.confidence))
        return {
            "id": self.id,
            "label": self.label,
            "size": size,
            "position": rounded(self.position),
            "yaw": yaw,
            "confidence": confidence,
            "inferred": self.inferred,
            **({"aliases": list(self.aliases)} if self.aliases else {}),
            **({"shape": self.shape, "extent": rounded(self.extent)} if self.extent else {}),
            **({"maybe": list(self.maybe)} if self.maybe else {}),
        }

    @classmethod
    def from_json(cls, data: Any, name: str) -> Block:
        fields = values.record(data, name, ("id", "position"))
        form = _shape_in(fields, name)
        return cls(
            id=values.whole_number(fields["id"], f"{name} id"),
            label=values.text(fields.get("label", ""), f"{name} label") or NAMELESS,
            size=form.extent[2],
            position=values.numbers(fields["position"], 3, f"{name} position"),
            yaw=values.number(fields.get("yaw", 0), f"{name} yaw"),
            confidence=values.number(fields.get("confidence", 1), f"{name} confidence"),
            inferred=values.boolean(fields.get("inferred", False), f"{name} inferred"),
            aliases=values.texts(fields.get("aliases", []), f"{name} aliases"),
            shape=form.kind,
            extent=None if form.kind == CUBE else form.extent,
            maybe=values.texts(fields.get("maybe", []), f"{name} maybe"),
        )


def _shape_in(fields: dict[str, Any], name: str) -> Shape:
    def length(value: Any, what: str) -> float:
        return values.within(value, f"{name} {what}", SMALLEST_BLOCK, LARGEST_BLOCK, "m")

    kind = values.text(fields.get("shape", ""), f"{name} shape").lower() or CUBE
    if kind not in KINDS:
        raise InputError(f"{name} shape must be cube, box or cylinder, not {values.shown(kind)}")
    values.record(fields, name, ("size",) if kind == CUBE else ("extent",))
    if "extent" not in fields:
        return Shape.cube(length(fields["size"], "size"))
    extent = values.numbers(fields["extent"], 3, f"{name} extent")
    shape = Shape(kind, vector(length(one, "extent") for one in extent)).checked(f"{name} extent")
    if abs(length(fields.get("size", extent[2]), "size") - extent[2]) > 0.001:
        raise InputError(f"{name} size must be its height, which its extent gives as {extent[2]:g}")
    return shape


@dataclass(frozen=True)
class Obstacle:
    """A box around something that is no block. `position` is its centre."""

    position: Vector
    size: Vector
    yaw: float = 0.0

    @property
    def top(self) -> float:
        return self.position[2] + self.size[2] / 2

    @property
    def bottom(self) -> float:
        return self.position[2] - self.size[2] / 2

    def to_json(self) -> dict[str, Any]:
        return {"position": rounded(self.position), "size": rounded(self.size), "yaw": self.yaw}

    @classmethod
    def from_json(cls, data: Any, name: str) -> Obstacle:
        fields = values.record(data, name, ("position", "size"))
        size = values.numbers(fields["size"], 3, f"{name} size")
        if min(size) <= 0:
            raise InputError(f"{name} size must be above zero")
        return cls(
            values.numbers(fields["position"], 3, f"{name} position"),
            size,
            values.number(fields.get("yaw", 0), f"{name} yaw"),
        )


@dataclass(frozen=True)
class Scene:
    """The blocks on a table, and where that table is.

    The table frame has z up from the table top, x away from the speaker, y to the speaker's
    left, and its origin at the centre of the workspace.
    """

    blocks: tuple[Block, ...] = ()
    frame_id: str = "table"
    table: Pose = field(default_factory=Pose)
    """The table frame's pose in `frame_id`."""
    workspace: tuple[float, float] | None = None
    """Extent along x and y."""
    obstacles: tuple[Obstacle, ...] = ()
    outline: tuple[tuple[float, float], ...] = ()
    """Corners of the convex part of the workspace that is table. Empty: all of it."""
    stamp: float = 0.0
    """When the cloud was taken, in seconds."""
    still: bool = True
    """Nothing on the table has moved lately."""
    estimated_sizes: tuple[float, ...] = ()
    """The cubes' edges as perception estimated them, if it was given none."""
    objects: tuple[SceneObject, ...] = ()
    """What a detector found, if one is set."""
    supply: Zone | None = None
    """Where spare blocks are kept."""
    camera: Vector | None = None
    """Where it was seen from, if that is known."""
    sizes_unsure: bool = False
    """`estimated_sizes` may be off by more than a tenth."""

    def extent(self) -> tuple[float, float]:
        """The workspace; where none is given, a square with room around the blocks."""
        if self.workspace is not None:
            return self.workspace
        # The table of the Blocks data reaches about seven blocks from its centre.
        half = max(
            (
                max(7 * block.size, 3 * block.size + max(map(abs, block.position[:2])))
                for block in self.blocks
            ),
            default=0.3,
        )
        return 2 * half, 2 * half

    def estimate_note(self) -> str:
        """Tells the user that the sizes are estimates, if they are."""
        sizes = " and ".join(f"{size:g}" for size in self.estimated_sizes)
        doubt = ", which is unsure" * self.sizes_unsure
        return (
            sizes and f"block_size is estimated as {sizes} m{doubt}; give it for better accuracy."
        )

    def block(self, block_id: int) -> Block | None:
        return next((block for block in self.blocks if block.id == block_id), None)

    def is_spare(self, block: Block) -> bool:
        return self.supply is not None and bool(self.supply.holds(block.position))

    def in_table(self, table: Pose) -> Scene:
        """What stands on it, in another table frame, such as one that was found earlier."""
        if table == self.table:
            return self
        change = table.inverse() @ self.table
        turn = float(change.rotation.as_rotvec()[2])

        def carried(thing: Any) -> Any:
            return replace(
                thing, position=vector(change.apply(thing.position)), yaw=thing.yaw + turn
            )

        blocks, obstacles = tuple(map(carried, self.blocks)), tuple(map(carried, self.obstacles))
        objects = tuple(map(carried, self.objects))
        scene = replace(self, table=table, blocks=blocks, obstacles=obstacles, objects=objects)
        camera = self.camera and vector(change.apply(self.camera))
        return replace(
            scene, outline=(), supply=self.supply and carried(self.supply), camera=camera
        )

    def with_block(self, changed: Block) -> Scene:
        """With `changed` in place of the block that has its id."""
        blocks = (changed if block.id == changed.id else block for block in self.blocks)
        return replace(self, blocks=tuple(blocks))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": SCENE_FORMAT,
            "frame_id": self.frame_id,
            "stamp": self.stamp,
            "still": self.still,
            "estimated_sizes": rounded(self.estimated_sizes),
            "table": self.table.to_json(),
            "workspace": rounded(self.extent()),
            "blocks": [block.to_json() for block in self.blocks],
            "obstacles": [obstacle.to_json() for obstacle in self.obstacles],
            "outline": [rounded(corner) for corner in self.outline],
            "objects": [thing.to_json() for thing in self.objects],
            **(
                {"supply": self.supply.bounds, "supply_yaw": self.supply.yaw} if self.supply else {}
            ),
            **({"camera": rounded(self.camera)} if self.camera else {}),
            **({"sizes_unsure": True} if self.sizes_unsure else {}),
        }

    @classmethod
    def from_json(cls, data: Any) -> Scene:
        values.check_format(values.record(data, "the scene"), SCENE_FORMAT, "the scene")
        fields = values.record(data, "the scene", ("blocks",))
        for name in "blocks", "obstacles", "objects", "outline":
            if (count := len(values.items(fields.get(name, []), name))) > MOST_THINGS:
                raise InputError(f"{name} has {count:,} entries, and the limit is {MOST_THINGS:,}")
        blocks = tuple(
            Block.from_json(item, f"blocks[{index}]")
            for index, item in enumerate(values.items(fields["blocks"], "blocks"))
        )
        objects = tuple(
            SceneObject.from_json(item, f"objects[{index}]")
            for index, item in enumerate(values.items(fields.get("objects", []), "objects"))
        )
        ids = [*(block.id for block in blocks), *(thing.id for thing in objects)]
        for block_id, count in Counter(ids).items():
            if count > 1:
                raise InputError(f"{count} blocks have the id {block_id}; ids must differ")
        workspace = None
        if "workspace" in fields:
            workspace = values.numbers(fields["workspace"], 2, "workspace")
            if min(workspace) <= 0:
                raise InputError("workspace must be two lengths above zero")
        outline = values.items(fields.get("outline", []), "outline")
        if 0 < len(outline) < 3:
            raise InputError("outline needs at least 3 corners")
        supply = None
        if fields.get("supply", []) != []:
            yaw = values.number(fields.get("supply_yaw", 0), "supply_yaw")
            supply = replace(Zone.from_json(fields["supply"], "supply"), yaw=yaw)
        return cls(
            supply=supply,
            camera=values.numbers(fields["camera"], 3, "camera") if "camera" in fields else None,
            sizes_unsure=values.boolean(fields.get("sizes_unsure", False), "sizes_unsure"),
            blocks=blocks,
            objects=objects,
            frame_id=values.text(fields.get("frame_id", "table"), "frame_id"),
            table=Pose.from_json(fields["table"], "table") if "table" in fields else Pose(),
            workspace=workspace,
            obstacles=tuple(
                Obstacle.from_json(item, f"obstacles[{index}]")
                for index, item in enumerate(values.items(fields.get("obstacles", []), "obstacles"))
            ),
            outline=tuple(values.numbers(corner, 2, "an outline corner") for corner in outline),
            stamp=values.number(fields.get("stamp", 0), "stamp", largest=1e12),
            still=values.boolean(fields.get("still", True), "still"),
            estimated_sizes=tuple(
                values.number(size, "estimated_sizes")
                for size in values.listed(fields.get("estimated_sizes", []))
            ),
        )
