import random
from contextlib import closing

import pytest

from ros_blocks import Planner, load_settings
from ros_blocks.evaluation import building, intrusions
from ros_blocks.evaluation.arm import calibration_error, run_trial
from ros_blocks.execution.mount import Mount, read_mount, write_mount
from ros_blocks.perception.pipeline import Perception
from ros_blocks.sim.closed_loop import ClosedLoop
from ros_blocks.sim.hardware import DirectWiring
from ros_blocks.sim.robot import SimulatedRobot
from ros_blocks.sim.tables import CAMERA, CONFIG, DEMO_CUBES


@pytest.fixture(scope="module")
def robots_planner():
    return Planner(load_settings(CONFIG).changed({"device": "cpu"}))


@pytest.mark.parametrize("kind", ["gap", "dropped"])
def test_a_trial_ends_as_it_was_asked_to(robots_planner, kind):
    trial = run_trial(robots_planner, "test", 0, kind, random.Random(1))
    assert (trial.cause, trial.claimed) == ("", True)


@pytest.mark.parametrize("kind", intrusions.KINDS)
def test_what_comes_in_the_way_is_not_touched(robots_planner, kind):
    trial = intrusions.run_trial(robots_planner, DirectWiring, kind, random.Random(1))
    assert (trial.touched, trial.built, trial.claimed) == (False, True, True), trial.message


def test_calibration_recovers_the_camera_and_is_stored(tmp_path):
    assert calibration_error(load_settings(CONFIG), random.Random(0)) < 0.003
    write_mount(tmp_path / "mount.json", Mount("base", "camera", CAMERA), 0.001)
    stored = read_mount(tmp_path / "mount.json")
    assert (stored.parent, stored.child) == ("base", "camera")
    assert stored.pose.position == pytest.approx(CAMERA.position, abs=1e-6)


def test_a_knocked_structure_is_built_all_the_same():
    # The swap's first block lies under a third, which the Goal does not name.
    planner = Planner(load_settings(CONFIG).changed({"device": "cpu", "make_way": "always"}))
    trial = building.run_trial(planner, "swap", 0, "knocked", seed=0)
    assert (trial.cause, trial.claimed) == ("", True)


def test_a_bridge_is_built_from_a_mixed_set(robots_planner):
    trial = building.run_trial(robots_planner, "bridge", 0, "", seed=0)
    assert (trial.cause, trial.claimed) == ("", True)


def test_a_block_in_the_gripper_is_never_dropped(robots_planner):
    robot = SimulatedRobot(DEMO_CUBES)
    red, blue = DEMO_CUBES[:2]
    with closing(ClosedLoop(robot, robots_planner, CAMERA)) as loop:
        loop.watches_motion = False
        assert loop.follow("Pick up the red block.").ok and robot.holds(red.id)
        assert loop.follow("Put it on the blue block.").ok
        assert robot.position_of(red.id) == pytest.approx((*blue.position[:2], 0.06), abs=0.004)

        loop.on_tick = lambda: robot.position_of(red.id)[2] > 0.1 and loop.follower.stop()
        assert loop.follow("Undo.").status == "cancelled" and robot.holds(red.id)
        loop.on_tick = lambda: None
        assert loop.follow("Go home.").message.startswith("red back where it was picked up")
        assert robot.position_of(red.id) == pytest.approx((*blue.position[:2], 0.06), abs=0.004)
        assert robot.tool().position[:2] == pytest.approx((0.17, 0.3), abs=0.005)


def test_a_stopped_order_is_continued_and_a_finished_one_is_not(robots_planner):
    robot = SimulatedRobot(DEMO_CUBES)
    red, blue = DEMO_CUBES[:2]
    with closing(ClosedLoop(robot, robots_planner, CAMERA)) as loop:
        loop.watches_motion = False
        loop.on_tick = lambda: robot.position_of(red.id)[2] > 0.06 and loop.follower.stop()
        assert loop.follow("Put red on blue.").status == "cancelled" and robot.holds(red.id)
        loop.on_tick = lambda: None
        assert loop.follow("Continue.").ok
        assert robot.position_of(red.id) == pytest.approx((*blue.position[:2], 0.06), abs=0.004)
        assert "nothing to go on with" in loop.follow("Continue.").message


def test_a_held_block_is_not_forgotten_when_perception_restarts(robots_planner):
    robot = SimulatedRobot(DEMO_CUBES)
    with closing(ClosedLoop(robot, robots_planner, CAMERA)) as loop:
        loop.watches_motion = False
        loop.on_tick = lambda: (
            max(cube.top for cube in robot.cubes()) > 0.1 and loop.follower.stop()
        )
        assert loop.follow("Build a tower of three blocks.").status == "cancelled"
        loop.on_tick, loop._perception = lambda: None, Perception(robots_planner.settings)
        assert loop.follow("Take everything apart.").ok
        assert max(cube.top for cube in robot.cubes()) == pytest.approx(0.04, abs=0.002)


def test_a_block_put_behind_a_tower_is_remembered(robots_planner):
    robot = SimulatedRobot(DEMO_CUBES)
    with closing(ClosedLoop(robot, robots_planner, CAMERA)) as loop:
        loop.watches_motion = False
        assert loop.follow("put orange on violet").ok
        assert loop.follow("put yellow behind violet").ok
        assert "yellow is in the way" in loop.follow("put green behind violet").message


def test_a_block_is_turned_where_it_stands(robots_planner):
    robot = SimulatedRobot(DEMO_CUBES)
    with closing(ClosedLoop(robot, robots_planner, CAMERA)) as loop:
        assert loop.follow("Rotate blue 30 degrees clockwise.").ok and len(loop.commands) == 1
    assert robot.cubes()[1].yaw == pytest.approx(-0.524, abs=0.03)
