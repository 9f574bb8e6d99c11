"""The answer to an instruction: moves, or the reason why there are none."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from typing import Any

from ros_blocks.world.failure import Cause, Failure
from ros_blocks.world.objects import SceneObject
from ros_blocks.world.pose import QUARTER_TURN, Pose, Vector, least_turn, rounded
from ros_blocks.world.scene import Block, Obstacle
from ros_blocks.world.trajectory import Trajectory

PLAN_FORMAT = 1


class Status(str, Enum):
    OK = "ok"
    NOT_UNDERSTOOD = "not_understood"
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    INFEASIBLE = "infeasible"
    NO_SCENE = "no_scene"
    CANCELLED = "cancelled"
    BUSY = "busy"
    FAILED = "failed"
    BAD_INPUT = "bad_input"
    ANSWERED = "answered"


class Awaited(str, Enum):
    """The kind of reply that would take an order further."""

    CHOICE = "choice"
    YES = "yes"
    RUN = "run"
    """It is a preview: nothing has been sent, and "yes" sends it."""


@dataclass(frozen=True)
class Choice:
    """One answer to "which?", and the ids of the blocks that it would choose."""

    words: str
    blocks: tuple[int, ...]


class Refusal(Exception):
    """Raised by the stage that finds an instruction cannot be followed; becomes the Plan."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.failure: Failure | None = None
        self.about: tuple[int, ...] = ()
        self.choices: tuple[Choice, ...] = ()

    @classmethod
    def because(
        cls,
        cause: Cause,
        block: Block | str,
        *others: Block | Obstacle,
        figures: tuple[float, ...] = (),
    ) -> Refusal:
        failure = Failure(cause, block, tuple(b for b in others if isinstance(b, Block)), figures)
        status = Status.NOT_FOUND if cause is Cause.NOT_IN_VIEW else Status.INFEASIBLE
        refusal = cls(status, str(failure))
        refusal.failure = failure
        return refusal


@dataclass(frozen=True)
class GraspPlan:
    """The tool's yaw at both ends of a move, and its heights, in the table frame."""

    grasp: float
    release: float
    carry: float
    travel: float
    """Above everything on the table, for coming and going."""


@dataclass(frozen=True)
class Move:
    """One block's centre and yaw, before and after, in the table frame."""

    block: int
    start: Vector
    to: Vector
    yaw: float
    confidence: float
    start_yaw: float = 0.0
    turn: float | None = None
    """A turn that was asked for, and is made in full even if a cube then looks the same."""
    handling: GraspPlan | None = None
    only_picks: bool = False
    """It lifts a block or an object to `to`, and holds it there. `start` is where it is grasped."""
    trajectory: Trajectory | None = None
    """For an arm that has a description."""
    period: float = QUARTER_TURN
    """After this turn, the block looks the same."""

    @property
    def whole_turn(self) -> float:
        """By how much the block turns. Unless it is told otherwise, that is the shortest way."""
        return (
            least_turn(self.yaw - self.start_yaw, self.period) if self.turn is None else self.turn
        )

    def to_json(self) -> dict[str, Any]:
        start_yaw, yaw, confidence = rounded((self.start_yaw, self.yaw, self.confidence))
        return {
            "block": self.block,
            "from": rounded(self.start),
            "from_yaw": start_yaw,
            "to": rounded(self.to),
            "yaw": yaw,
            "confidence": confidence,
            **({"only_picks": True} if self.only_picks else {}),
            **({"trajectory": self.trajectory.to_json()} if self.trajectory else {}),
        }


@dataclass(frozen=True)
class Plan:
    """Anything but `ok` has no moves, and a message that says what to do next."""

    status: Status
    message: str
    instruction: str
    moves: tuple[Move, ...] = ()
    frame_id: str = ""
    table: Pose = field(default_factory=Pose)
    selected: SceneObject | None = None
    """The object that was to be picked up, even if it cannot be."""
    failure: Failure | None = None
    """Where the table or the arm is what stands in the way, the cause as a value."""
    about: tuple[int, ...] = ()
    """For `answered`: the ids of the blocks that the answer concerns."""
    choices: tuple[Choice, ...] = ()
    awaits: Awaited | None = None

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def is_met(self) -> bool:
        """Whether the order is accepted, or the question answered."""
        return self.status in (Status.OK, Status.ANSWERED)

    def refused(self, refusal: Refusal) -> Plan:
        why = {name: getattr(refusal, name) for name in ("status", "failure", "about", "choices")}
        return replace(self, message=str(refusal), moves=(), **why)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": PLAN_FORMAT,
            "status": self.status.value,
            "message": self.message,
            "instruction": self.instruction,
            "frame_id": self.frame_id,
            "table": self.table.to_json(),
            "moves": [move.to_json() for move in self.moves],
            **({"selected": self.selected.to_json()} if self.selected else {}),
            **({"failure": self.failure.to_json()} if self.failure else {}),
            **({"about": list(self.about)} if self.status is Status.ANSWERED else {}),
            **({"choices": [asdict(one) for one in self.choices]} if self.choices else {}),
            **({"awaits": self.awaits.value} if self.awaits else {}),
        }
