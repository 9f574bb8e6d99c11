import pytest

from ros_blocks import Planner, load_settings
from ros_blocks.research.nsif.agent import Agent
from ros_blocks.research.nsif.choices import Choice, Primitive
from ros_blocks.research.nsif.episodes import play
from ros_blocks.research.nsif.tasks import Scenario
from ros_blocks.sim.fault_injection import SLIP
from ros_blocks.sim.tables import CONFIG, DEMO_CUBES
from ros_blocks.sim.tasks import Expectation

RED_ON_BLUE = "Put the red block on the blue block."


SLIPPERY = Scenario(DEMO_CUBES, [Expectation(1, (2,))], (1, 1, 1), {0: SLIP}, 0)


@pytest.fixture(scope="module")
def robots_planner():
    return Planner(load_settings(CONFIG).changed({"device": "cpu"}))


def test_the_learned_follower_sees_a_slip_and_tries_again(robots_planner):
    agent = Agent(robots_planner)
    episode = play(robots_planner, SLIPPERY, RED_ON_BLUE, lambda task, _: agent(task))
    choices = [moment.choice for moment in episode.moments]
    assert [one.primitive.name for one in choices] == ["PICK", "RELEASE", "PICK", "PUT", "STOP"]
    assert [one.subtask for one in choices] == [moment.subtask for moment in episode.moments]
    assert choices[0].done_share < 0.2 < 0.8 < choices[-1].done_share
    assert choices[0].time_share < 0.5 < choices[-1].time_share
    assert (episode.cause, episode.put) == ("", {0})


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ([(Primitive.PICK, "green")], "pick green when it may only pick red"),
        ([(Primitive.STOP, "")], "chose to stop"),
        ([(Primitive.PICK, "red"), (Primitive.RELEASE, "")], "may be in the gripper"),
    ],
)
def test_a_policys_wrong_choice_is_vetoed(robots_planner, choices, cause):
    scenario, script = Scenario(DEMO_CUBES, SLIPPERY.goals, (1, 1, 1), {}, 0), iter(choices)
    episode = play(
        robots_planner, scenario, RED_ON_BLUE, lambda *_: lambda _: Choice(*next(script))
    )
    assert cause in episode.cause


def test_a_policy_trains_on_new_demonstrations_and_is_scored(tmp_path, command):
    trained = command("train", "policy", "--limit", 1, "--epochs", 1, "--out", tmp_path)
    assert trained.status == 0, trained.err
    assert "1 simulated demonstrations" in (tmp_path / "policy.md").read_text()
    rows = command("evaluate", "policy", "--limit", 1, "--json", "--models", tmp_path).lines
    assert [row["whole_tasks"] for row in rows if row["follower"] == "learned updater"] == [0, 0]
