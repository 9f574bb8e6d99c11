"""Tables, errands and wordings for the learned follower: those it trains on, and new ones."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ros_blocks.sim.fault_injection import DROP, SHIFT, SLIP, InjectedFault
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tables import SIZE, random_cubes
from ros_blocks.sim.tasks import WAYS, Expectation, has_room
from ros_blocks.world.scene import Block

_FAULT_CHANCE = 0.3


@dataclass(frozen=True)
class Domain:
    colours: Sequence[str]
    sizes: Sequence[float]
    lights: Sequence[tuple[float, float, float]]
    """Each scales the red, green and blue of the lamps."""
    names: Sequence[str]
    stacks: Sequence[str]
    steps: Sequence[str]
    links: Sequence[str]


SEEN = Domain(
    ("red", "green", "blue", "yellow", "orange", "white"),
    (SIZE,),
    ((1, 1, 1),),
    ("{}", "the {} block", "the {} cube"),
    ("on", "on top of"),
    ("put {0} {1}", "move {0} {1}", "place {0} {1}", "pick up {0} and set it {1}"),
    (", then ", ". Then ", " and then "),
)
UNSEEN = Domain(
    ("violet", "pink", "brown", "black", "grey"),
    (0.032, 0.044),
    ((0.75, 0.75, 0.75), (1.15, 1.05, 0.9), (0.85, 0.92, 1.05)),
    ("the {} one", "that {} brick", "the {} piece"),
    ("onto", "atop"),
    ("{0} goes {1}", "could you drop {0} {1}", "I'd like {0} {1}", "grab {0} and leave it {1}"),
    (". After that, ", "; next, ", ". Once that's done, "),
)


@dataclass(frozen=True)
class Scenario:
    """One to three moves on one table."""

    cubes: Sequence[Block]
    goals: Sequence[Expectation]
    light: tuple[float, float, float]
    faults: Mapping[int, str]
    """By step."""
    seed: int

    def staged(self) -> tuple[SimulatedRobot, Callable[[], None]]:
        """The robot, and what to call on every tick. Each call stages the same."""
        robot, rng = SimulatedRobot(self.cubes), random.Random(self.seed)
        robot.tint(self.light)
        faults = [
            InjectedFault(robot, kind, self.goals[at], rng) for at, kind in self.faults.items()
        ]

        def on_tick() -> None:
            for fault in faults:
                fault()

        return robot, on_tick


def draw_scenario(domain: Domain, rng: random.Random) -> Scenario:
    moves, size = rng.choice((1, 2, 2, 3, 3)), rng.choice(domain.sizes)
    while True:
        labels = rng.sample(domain.colours, len(domain.colours))
        cubes = [
            replace(cube, label=label, size=size, position=(*cube.position[:2], size / 2))
            for cube, label in zip(random_cubes(rng, len(labels)), labels, strict=True)
        ]
        free, goals = [cube.id for cube in cubes], list[Expectation]()
        for step in range(moves):
            stacks_on = step and (len(free) < 2 * (moves - step) or rng.random() < 0.5)
            anchor = goals[-1].moved if stacks_on else free.pop()
            side = rng.choice(list(WAYS)) if not stacks_on and rng.random() < 0.5 else ""
            goals.append(Expectation(free.pop(), (anchor,), side))
        if has_room(cubes, goals):
            break
    # Shifting a cube that another goal is measured from would undo that goal too.
    kinds = [SLIP, SLIP, DROP, *[SHIFT] * 3 * (not any(goal.side for goal in goals))]
    faults = {step: rng.choice(kinds) for step in range(moves) if rng.random() < _FAULT_CHANCE}
    return Scenario(cubes, goals, rng.choice(domain.lights), faults, rng.getrandbits(32))


def wording_of(
    goals: Sequence[Expectation], labels: Mapping[int, str], domain: Domain, rng: random.Random
) -> str:
    text = ""
    for goal in goals:
        moved, anchor = (
            rng.choice(domain.names).format(labels[one]) for one in (goal.moved, *goal.anchors)
        )
        text += rng.choice(domain.links) if text else ""
        place = f"{goal.side or rng.choice(domain.stacks)} {anchor}"
        text += rng.choice(domain.steps).format(moved, place)
    return f"{text}."
