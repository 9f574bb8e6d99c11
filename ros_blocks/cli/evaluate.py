"""`ros-blocks evaluate`."""

from __future__ import annotations

import random
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ros_blocks.cli.inputs import data_folder, pictures, simulated_robot_settings
from ros_blocks.cli.output import note, print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.grounding.selector import ObjectSelector
from ros_blocks.io.settings import Settings
from ros_blocks.nodes.environment import keep_to_this_machine
from ros_blocks.pipeline.planner import Planner
from ros_blocks.world.errors import InputError, MissingData

if TYPE_CHECKING:
    from ros_blocks.sim.hardware import Wire

_BLOCKS = "The Blocks files are in Data/ of https://github.com/ybisk/GroundedLanguage"
_SOURCES = {
    "placement": _BLOCKS,
    "blank": _BLOCKS,
    "alfred": "`sh data/download_data.sh json` in https://github.com/askforalfred/alfred gets it",
    "perception": "docs/results.md, under Data, names the repositories that the frames are from",
    "instructions": "Or score the repository's own, with --cases benchmarks/wordings/dev.jsonl",
}


def run(options: Namespace) -> int:
    settings = settings_of(options)
    in_simulation = {
        "arm": _arm,
        "building": _building,
        "intrusions": _intrusions,
        "policy": _policy,
    }
    if options.cases:
        _instructions(options, settings, options.cases)
    elif simulated := in_simulation.get(options.part):
        if options.robot and options.part not in ("arm", "intrusions"):
            raise InputError("--robot is for `evaluate arm` and `evaluate intrusions`")
        simulated(options)
    else:
        parts = {
            "placement": _placement,
            "perception": _perception,
            "alfred": _alfred,
            "blank": _blank,
            "instructions": _operator_cases,
        }
        try:
            parts[options.part](options, settings, data_folder(options))
        except MissingData as error:
            raise InputError(f"{error}. {_SOURCES[options.part]}") from error
    return 0


def _operator_cases(options: Namespace, settings: Settings, folder: Path) -> None:
    if not (cases := folder / "cases" / "operator.jsonl").exists():
        raise MissingData(f"there is no {cases}")
    _instructions(options, settings, cases)


def _instructions(options: Namespace, settings: Settings, path: Path) -> None:
    from ros_blocks.evaluation import instructions

    cases = list(instructions.read_cases(path))[: options.limit]
    if not cases:
        raise InputError(f"{path}: it is empty")
    planner, verdicts = Planner(settings), []
    for case in _progress(cases):
        plan = planner.plan(case.scene, case.instruction)
        verdicts.append((case, case.verdict(plan)))
        if options.faults and verdicts[-1][1] != "right":
            note(f'{verdicts[-1][1]}: "{case.instruction}": {plan.status.value}: {plan.message}')
    print_rows(instructions.totals(verdicts), options.json)


def _arm(options: Namespace) -> None:
    from ros_blocks.evaluation import arm

    settings = simulated_robot_settings(options)
    if options.robot:
        _makers_arm(options, Planner(settings))
        return
    done = list(_progress(arm.trials(Planner(settings), options.seed, options.limit)))
    print_rows(arm.summary_rows(done), options.json)
    if failures := arm.failure_rows(done):
        print_rows(failures, options.json)
    rng, count = random.Random(options.seed), min(options.limit or 10, 10)
    errors = [arm.calibration_error(settings, rng) for _ in range(count)]
    print_rows([{"calibrations": count, "worst_error_mm": 1000 * max(errors)}], options.json)


@contextmanager
def _wired(options: Namespace) -> Iterator[Wire]:
    """A maker's arm is driven over ROS, as a real one is."""
    if not options.robot:
        from ros_blocks.sim.hardware import DirectWiring

        yield DirectWiring
        return
    from ros_blocks.nodes.base import ros_running
    from ros_blocks.nodes.wiring import RosWiring
    from ros_blocks.sim.makers import GRIPPERS

    keep_to_this_machine()
    with ros_running([]):
        yield partial(RosWiring, gripper=GRIPPERS[options.robot])


def _makers_arm(options: Namespace, planner: Planner) -> None:
    from ros_blocks.evaluation import makers

    with _wired(options) as wire:
        done = list(_progress(makers.trials(planner, wire, options.seed, options.limit)))
    print_rows(makers.summary_rows(done), options.json)
    if faults := [vars(t) for t in done if t.touched or t.outcome not in ("done", "no room")]:
        print_rows(faults, options.json)


def _building(options: Namespace) -> None:
    from ros_blocks.evaluation import building

    settings = simulated_robot_settings(options).changed({"make_way": options.make_way or "always"})
    trials = building.trials(Planner(settings), options.seed, options.limit or building.TRIALS)
    done = list(_progress(trials))
    print_rows(building.summary_rows(done), options.json)
    if failures := building.failure_rows(done):
        print_rows(failures, options.json)


def _intrusions(options: Namespace) -> None:
    from ros_blocks.evaluation import intrusions

    planner = Planner(simulated_robot_settings(options))
    with _wired(options) as wire:
        done = list(_progress(intrusions.trials(planner, wire, options.seed, options.limit)))
    print_rows(intrusions.summary_rows(done), options.json)
    if failures := [vars(trial) for trial in done if trial.touched or not trial.built]:
        print_rows(failures, options.json)


def _policy(options: Namespace) -> None:
    from ros_blocks.evaluation import policy

    planner = Planner(simulated_robot_settings(options))
    done = list(_progress(policy.outcomes(planner, options.seed, options.limit or policy.TASKS)))
    note("these are percentages on our simulated table, and not ALFRED's success rates")
    print_rows(policy.rows_of(done), options.json)
    causes = Counter((one.tables, one.follower, e.cause) for one in done for e in one.episodes)
    for (tables, follower, cause), count in causes.items() if options.faults else ():
        if cause:
            note(f"{tables}, {follower}, {count} times: {cause}")


def _alfred(options: Namespace, settings: Settings, folder: Path) -> None:
    from ros_blocks.evaluation import alfred
    from ros_blocks.training.alfred_data import read_demonstrations

    splits = [read_demonstrations(folder, split)[: options.limit] for split in alfred.SPLITS]
    network, selector = alfred.understanding_of(settings), ObjectSelector(settings)
    tallies = [alfred.tally(network, selector, split) for split in splits]
    print_rows(alfred.accuracy_rows(tallies), options.json)
    print_rows(alfred.selection_rows(tallies), options.json)


def _blank(options: Namespace, settings: Settings, folder: Path) -> None:
    from ros_blocks.evaluation import placement
    from ros_blocks.training.blocks_data import read_examples

    examples = read_examples(folder, "blank", options.split)[: options.limit]
    score = placement.score_placement(Planner(settings), examples)
    keys = "source", "mean", "median", "acts_on", "right_when_acting"
    print_rows(
        [{"data": f"blank {options.split}"} | {key: score[key] for key in keys}], options.json
    )


def _placement(options: Namespace, settings: Settings, folder: Path) -> None:
    from ros_blocks.evaluation import placement
    from ros_blocks.training.blocks_data import read_examples

    examples = {
        version: read_examples(folder, version, options.split)[: options.limit]
        for version in ("v1", "v2")
    }
    scores = placement.score_models(settings, examples)
    print_rows([placement.beside_published(score, options.split) for score in scores], options.json)
    keys = "model", "data", "yaw", "rotated_within_5_degrees", "acts_on", "right_when_acting"
    print_rows([{key: score[key] for key in keys} for score in scores], options.json)
    if options.robustness:
        print_rows(placement.score_disturbed(settings, examples["v2"]), options.json)


def _perception(options: Namespace, settings: Settings, folder: Path) -> None:
    from ros_blocks.evaluation import real_frames, simulated_benches, simulated_frames

    frames = list(real_frames.labelled_frames(folder, unsure=True))[: options.limit]
    rows = []
    with pictures(options.picture) as subjects:
        for sizes in ("given", "estimated"):
            scored = [
                real_frames.score_frame(frame, settings, sizes == "given")
                for frame in _progress(frames)
            ]
            scores = [score for score, _ in scored]
            for group in dict.fromkeys(frame.group for frame in frames):
                some = [s for s, frame in zip(scores, frames, strict=True) if frame.group == group]
                rows.append({"of": group, "sizes": sizes} | real_frames.totals(some))
            if sizes == "given":
                subjects += [(scene, None) for _, scene in scored]
                keys = "frame", "cubes", "cubes_labelled", "faults"
                print_rows(
                    [{key: getattr(score, key) for key in keys} for score in scores], options.json
                )
    print_rows(rows, options.json)
    count, rows = options.limit or simulated_benches.BENCHES, []
    for name, kinds in simulated_benches.SETS.items():
        for sensor in "stereo", "time of flight":
            seeds = _progress(range(options.seed * count, (options.seed + 1) * count))
            counts = simulated_benches.score_benches(kinds, sensor == "stereo", seeds)
            rows.append({"simulated_benches": name, "sensor": sensor} | counts)
    print_rows(rows, options.json)
    structures = simulated_frames.structures(folder)[: options.limit]
    views = {view: simulated_frames.ViewScore() for view in simulated_frames.VIEWS}
    for blocks in _progress(structures):
        for view, score in views.items():
            simulated_frames.score_view(blocks, view, score)
    views["all"] = simulated_frames.ViewScore.pooled(list(views.values()))
    print_rows(
        [{"simulated_view": view} | score.summary() for view, score in views.items()], options.json
    )


def _progress(items: Iterable) -> tqdm:
    return tqdm(items, leave=False, disable=None)
