"""`ros-blocks evaluate`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from ros_blocks.cli.inputs import data_folder, pictures
from ros_blocks.cli.output import print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.settings import Settings


def run(options: Namespace) -> int:
    evaluate = _placement if options.part == "placement" else _perception
    evaluate(options, settings_of(options), data_folder(options))
    return 0


def _placement(options: Namespace, settings: Settings, folder: Path) -> None:
    import torch

    from ros_blocks.evaluation import placement
    from ros_blocks.training.blocks_data import read_examples

    torch.set_num_threads(1)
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
    from ros_blocks.evaluation import real_frames, simulated_frames

    frames = list(real_frames.labelled_frames(folder))[: options.limit]
    rows = []
    with pictures(options.picture) as subjects:
        for sizes in ("given", "estimated"):
            scored = [
                real_frames.score_frame(frame, settings, sizes == "given")
                for frame in _progress(frames)
            ]
            scores = [score for score, _ in scored]
            rows.append({"sizes": sizes} | real_frames.totals(scores))
            if sizes == "given":
                subjects += [(scene, None) for _, scene in scored]
                keys = "frame", "cubes", "cubes_labelled", "faults"
                print_rows(
                    [{key: getattr(score, key) for key in keys} for score in scores], options.json
                )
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


def _progress(items: list) -> tqdm:
    return tqdm(items, leave=False, disable=None)
