"""Blocks World: any towers into any others, in the fewest moves."""

import gzip
import itertools
import json
import random

from checker import Table
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import cube, scene_of

from ros_blocks import Condition, Goal, Scene, Settings, achieve
from ros_blocks.planning.deadlocks import fewest_to_park
from ros_blocks.world.places import On, OnTable

ALWAYS = Settings(make_way="always")
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def random_towers(rng, count):
    towers = []
    for block in rng.sample(range(1, count + 1), count):
        rng.choice(towers).append(block) if towers and rng.random() < 0.7 else towers.append(
            [block]
        )
    return towers


def below(towers):
    return {upper: lower for tower in towers for lower, upper in itertools.pairwise([0, *tower])}


def scene_with(towers):
    cubes = {
        block: cube(f"b{block}", 0.12 * (k // 5) - 0.24, 0.14 * (k % 5) - 0.28, level, yaw=k)
        for k, tower in enumerate(towers)
        for level, block in enumerate(tower)
    }
    return scene_of(*(cubes[block] for block in sorted(cubes)))


def goal_of(wanted):
    return Goal(tuple(Condition(a, On((b,)) if b else OnTable()) for a, b in wanted.items()))


def fewest_by_breadth_first_search(start, wanted):
    states, seen, moves = [start], set(), 0
    while not any(wanted.items() <= state.items() for state in states):
        reached = {
            tuple((state | {block: onto}).items())
            for state in states
            for block in state.keys() - state.values()
            for onto in {0, *(state.keys() - state.values())} - {block}
        }
        states, seen = list(map(dict, reached - seen)), seen | reached
        moves += 1
    return moves


def solved(scene, wanted):
    plan = achieve(scene, goal_of(wanted), ALWAYS)
    assert plan.ok, plan.message
    table = Table(scene).replay(plan.moves)
    assert all(table.is_on(a, b) if b else table.blocks[a].bottom < 1e-6 for a, b in wanted.items())
    return len(plan.moves)


@seeded
@given(st.integers(), st.integers(2, 6), st.sampled_from([0.4, 0.8, 1]))
def test_no_search_finds_a_shorter_plan(seed, count, share):
    rng = random.Random(seed)
    towers = random_towers(rng, count)
    wanted = {a: b for a, b in below(random_towers(rng, count)).items() if rng.random() < share}
    assert solved(scene_with(towers), wanted) == fewest_by_breadth_first_search(
        below(towers), wanted
    )


def test_sixty_blocks_take_few_moves_each():
    rng = random.Random(0)
    assert 50 < solved(scene_with(random_towers(rng, 60)), below(random_towers(rng, 60))) < 90


@seeded
@given(st.dictionaries(st.integers(0, 8), st.sets(st.integers(0, 8), max_size=4)))
def test_no_fewer_parked_blocks_break_every_circle(edges):
    def has_no_circle(parked):
        left = edges.keys() - parked
        while free := {block for block in left if not edges[block] & left}:
            left -= free
        return not left

    parked = fewest_to_park({block: others & edges.keys() for block, others in edges.items()})
    assert has_no_circle(parked)
    fewer = itertools.combinations(edges, len(parked) - 1) if parked else ()
    assert not any(has_no_circle(set(some)) for some in fewer)


def test_planbench_is_solved_in_the_published_fewest_moves(data):
    with gzip.open(data / "cases" / "planbench.jsonl.gz") as lines:
        cases = list(map(json.loads, lines))
    assert len(cases) == 305
    for case in cases:
        wanted = {upper: lower for _, upper, lower in case["expect"]["goal"]}
        assert solved(Scene.from_json(case["scene"]), wanted) == case["expect"]["most_moves"]
