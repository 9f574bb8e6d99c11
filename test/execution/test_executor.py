"""Any order of reports, Scenes and ticks keeps the executor to its states and its promises."""

from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from tables import TABLE

from ros_blocks import Plan, Settings, Status
from ros_blocks.execution.commands import REPORTS
from ros_blocks.execution.executor import Executor
from ros_blocks.execution.job import Job
from ros_blocks.execution.progress import Progress
from ros_blocks.execution.states import TRANSITIONS, State
from ros_blocks.planning.builder import PlanBuilder
from ros_blocks.world.goal import Condition, Goal
from ros_blocks.world.places import On
from ros_blocks.world.support import rests_on

RED, BLUE, GREEN = TABLE.blocks
SETTINGS = Settings(move_timeout=60)
TOWER = PlanBuilder(TABLE, SETTINGS.robot)
GOAL = Goal((Condition(RED.id, On((BLUE.id,))), Condition(GREEN.id, On((RED.id,)))))
TOWER.achieve(GOAL)
STACKED_RED, _, STACKED_GREEN = TOWER.scene.blocks
TABLES = [
    TABLE,
    TABLE.with_block(STACKED_RED),
    TOWER.scene,
    TABLE.with_block(replace(RED, position=(0.2, 0.2, 0.02))),
    TABLE.with_block(STACKED_RED).with_block(replace(GREEN, inferred=True)),
]
TAKEN = set()


class Watched(Executor):
    def _enter(self, event):
        TAKEN.add((self.state, event))
        super()._enter(event)


class Bench(RuleBasedStateMachine):
    """It is also the executor's sink."""

    def __init__(self):
        super().__init__()
        self.executor, self.now, self.shown = Watched(self), 0.0, TABLE
        self.commands, self.open_jobs, self.withdrawn, self.holding = [], [], None, False

    def send(self, command):
        assert not self.holding, "the controller had started, and had not finished"
        self.commands.append(command)
        job = self.executor.job
        assert max(job.sent.values()) <= 1 + SETTINGS.retries * job.taken_up

    def withdraw(self, command):
        assert command is self.commands[-1]
        self.withdrawn, self.holding = command, False

    def finish(self, job, outcome):
        self.open_jobs.remove(job)
        assert outcome.ok != (self.withdrawn is self.commands[-1])
        if outcome.ok:
            red, blue, green = self.shown.blocks
            assert rests_on(red, blue) and rests_on(green, red) and self.shown.still
            assert not self.holding

    @initialize(reports=st.booleans())
    def begin(self, reports):
        self.start(reports)

    @precondition(lambda self: not self.executor.is_busy)
    @rule(reports=st.booleans())
    def start(self, reports):
        plan = Plan(Status.OK, "", "", tuple(TOWER.moves), TABLE.frame_id)
        job = Job(plan, Progress(TABLE, TOWER.targets, 0.01), lambda: SETTINGS, reports, GOAL)
        self.open_jobs.append(job.id)
        self.executor.start(job, self.now)

    @rule(status=st.sampled_from(REPORTS), age=st.sampled_from([1, 1, 1, 2]))
    def report(self, status, age):
        before = self.executor.state
        self.executor.report(self.commands[-age:][0].id, status, "", self.now)
        self.holding = self.executor.state is State.MOVING
        if age > 1 and len(self.commands) > 1:
            assert self.executor.state is before

    @rule(table=st.sampled_from(TABLES), still=st.sampled_from([True, True, False]))
    def show(self, table, still):
        self.now += 1.1
        self.shown = replace(table, still=still)
        self.executor.see(self.shown, self.now)

    @rule(hidden=st.booleans())
    def make_the_move(self, hidden):
        made = 2 if self.commands[-1].block == GREEN.id else 4 if hidden else 1
        self.show(TABLES[made], still=True)

    @precondition(lambda self: self.executor.state is State.CONFIRMED)
    @rule(status=st.sampled_from(REPORTS))
    def report_late(self, status):
        self.report(status, age=1)

    @rule(seconds=st.sampled_from([0.1, 0.1, 6, 61, -10]))
    def wait(self, seconds):
        self.now += seconds
        self.executor.tick(self.now)
        assert seconds <= SETTINGS.move_timeout or self.executor.state is State.IDLE

    @rule()
    def cancel(self):
        self.executor.end(Status.CANCELLED, "")
        assert self.executor.state is State.IDLE

    @invariant()
    def just_the_job_under_way_is_open(self):
        idle = self.executor.state is State.IDLE
        assert self.open_jobs == ([] if idle else [self.executor.job.id])
        assert (self.executor.feedback is None) == idle
        assert len({command.id for command in self.commands}) == len(self.commands)


def test_no_order_of_events_breaks_a_promise_and_every_transition_is_taken():
    seeded = settings(
        max_examples=400, stateful_step_count=30, derandomize=True, database=None, deadline=None
    )
    run_state_machine_as_test(Bench, settings=seeded)
    # Hypothesis draws on the source's constants too, so it may miss so rare a way.
    for status in REPORTS:
        bench = Bench()
        bench.begin(reports=False)
        bench.make_the_move(hidden=True)
        bench.report_late(status)
    assert {(state, event) for state, ways in TRANSITIONS.items() for event in ways} == TAKEN
