"""Goal to Plan: PlanBench, and random towers of 5 to 200 blocks beside Fast Downward.

    python -m benchmarks.goals

Fast Downward solves the same problems without their geometry, optimally (A* with LM-cut) and
greedily (LAMA's first plan). Its time includes its own start and its translator.
"""

from __future__ import annotations

import gzip
import importlib.util
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median
from typing import Any

from ros_blocks import Block, Condition, Goal, Scene, Settings, achieve
from ros_blocks.cli.output import print_rows
from ros_blocks.world import arrangements
from ros_blocks.world.places import On, OnTable

SETTINGS, PROBLEMS, PATIENCE = Settings(make_way="always"), 3, 10
_DOMAIN = """(define (domain blocks) (:predicates (on ?a ?b) (down ?a) (clear ?a) (free) (held ?a))
(:action lift :parameters (?a) :precondition (and (clear ?a) (down ?a) (free))
 :effect (and (held ?a) (not (clear ?a)) (not (down ?a)) (not (free))))
(:action drop :parameters (?a) :precondition (held ?a)
 :effect (and (not (held ?a)) (clear ?a) (down ?a) (free)))
(:action unstack :parameters (?a ?b) :precondition (and (clear ?a) (on ?a ?b) (free))
 :effect (and (held ?a) (clear ?b) (not (clear ?a)) (not (on ?a ?b)) (not (free))))
(:action stack :parameters (?a ?b) :precondition (and (held ?a) (clear ?b))
 :effect (and (not (held ?a)) (not (clear ?b)) (clear ?a) (on ?a ?b) (free))))"""
Towers = list[list[int]]


def random_towers(rng: random.Random, count: int) -> Towers:
    """About as many towers as the root of the count, as in uniformly drawn states."""
    blocks = rng.sample(range(1, count + 1), count)
    cuts = sorted(rng.sample(range(1, count), round(count**0.5) - 1))
    return [blocks[start:end] for start, end in itertools.pairwise([0, *cuts, count])]


def pairs_in(towers: Towers) -> list[tuple[int, int]]:
    """Each block and what is under it, which is 0 for the table."""
    return [(a, b) for tower in towers for b, a in itertools.pairwise([0, *tower])]


def scene_of(towers: Towers) -> Scene:
    blocks = (
        Block(
            block, "red", 0.04, (0.1 * (k // 15) - 0.7, 0.1 * (k % 15) - 0.7, 0.04 * level + 0.02)
        )
        for k, tower in enumerate(towers)
        for level, block in enumerate(tower)
    )
    return Scene(tuple(blocks), workspace=(1.6, 1.6))


def timed(scene: Scene, goal: Goal) -> tuple[float, int]:
    started = time.perf_counter()
    plan = achieve(scene, goal, SETTINGS)
    if not plan.ok:
        raise SystemExit(plan.message)
    return 1000 * (time.perf_counter() - started), len(plan.moves)


def megabytes(scene: Scene, goal: Goal) -> float:
    """What planning allocates at its peak, beside the interpreter and its libraries."""
    tracemalloc.start()
    achieve(scene, goal, SETTINGS.changed({"planning_time": 600}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def fast_downward(start: Towers, end: Towers, alias: str) -> tuple[float, int, float] | None:
    """Milliseconds, moves and the search's megabytes; None if it finds no plan in time."""

    def facts(towers: Towers) -> str:
        return " ".join(f"(on b{a} b{b})" if b else f"(down b{a})" for a, b in pairs_in(towers))

    names, clear = (f"b{a}" for a, _ in pairs_in(start)), (f"(clear b{t[-1]})" for t in start)
    problem = f"""(define (problem p) (:domain blocks) (:objects {" ".join(names)})
        (:init (free) {facts(start)} {" ".join(clear)}) (:goal (and {facts(end)})))"""
    driver = Path(importlib.util.find_spec("up_fast_downward").origin).with_name("downward")
    command = [sys.executable, driver / "fast-downward.py", "--overall-time-limit", str(PATIENCE)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "d.pddl").write_text(_DOMAIN)
        Path(folder, "p.pddl").write_text(problem)
        started, command = time.perf_counter(), [*command, "--alias", alias, "d.pddl", "p.pddl"]
        out = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    if not (length := re.search(r"Plan length: (\d+)", out)):
        return None
    peak = int(re.findall(r"Peak memory: (\d+)", out)[-1]) / 1024
    return 1000 * (time.perf_counter() - started), int(length[1]) // 2, peak


def restacking(count: int) -> dict[str, Any]:
    rng = random.Random(count)
    problems = [(random_towers(rng, count), random_towers(rng, count)) for _ in range(PROBLEMS)]
    tasks = [
        (
            scene_of(start),
            Goal(tuple(Condition(a, On((b,)) if b else OnTable()) for a, b in pairs_in(end))),
        )
        for start, end in problems
    ]
    times, moves = zip(*(timed(*task) for task in tasks), strict=True)
    row = {"blocks": count, "ms": median(times), "MB": megabytes(*tasks[0]), "moves": sum(moves)}
    for name, alias in ("optimal", "seq-opt-lmcut"), ("greedy", "lama-first"):
        runs = (fast_downward(*problem, alias) for problem in problems)
        solved = list(itertools.takewhile(bool, runs))
        row[f"{name}: ms, MB, moves"] = "out of time"
        if len(solved) == PROBLEMS:
            times, moves, peaks = zip(*solved, strict=True)
            row[f"{name}: ms, MB, moves"] = f"{median(times):.0f}, {peaks[0]:.0f}, {sum(moves)}"
    # Forty columns would be longer than the table.
    columns, scattered = min(count // 5, 20), scene_of([[k + 1] for k in range(count)])
    wall = arrangements.wall(columns, count // columns)
    return row | {"a_wall_ms": median(timed(scattered, wall)[0] for _ in range(3))}


def planbench(path: Path) -> dict[str, Any]:
    with gzip.open(path) as lines:
        cases = list(map(json.loads, lines))
    times, optimal = [], 0
    for case in cases:
        goal = Goal(tuple(Condition(a, On((b,))) for _, a, b in case["expect"]["goal"]))
        milliseconds, moves = timed(Scene.from_json(case["scene"]), goal)
        times.append(milliseconds)
        optimal += moves == case["expect"]["most_moves"]
    return {
        "PlanBench": len(cases),
        "optimal": optimal,
        "median_ms": median(times),
        "worst_ms": max(times),
    }


def main() -> None:
    if data := os.environ.get("ROS_BLOCKS_DATA"):
        print_rows([planbench(Path(data, "cases", "planbench.jsonl.gz"))], as_json=False)
    print_rows(list(map(restacking, (5, 10, 20, 50, 100, 200))), as_json=False)


if __name__ == "__main__":
    main()
