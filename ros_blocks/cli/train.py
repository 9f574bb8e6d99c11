"""`ros-blocks train`."""

from __future__ import annotations

from argparse import Namespace

from ros_blocks.cli.inputs import data_folder
from ros_blocks.cli.output import note, print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.models import choose_device
from ros_blocks.training.train import Corpus, Recipe, train_placement, train_reader

_TRAINERS = {"placement": (train_placement, 12), "reader": (train_reader, 5)}


def run(options: Namespace) -> int:
    device = choose_device(settings_of(options).device)
    train, epochs = _TRAINERS[options.model]
    corpus = Corpus.read(data_folder(options), options.limit)
    recipe = Recipe(options.epochs or epochs, options.seed, options.members, options.limit)
    scores = train(corpus, recipe, options.out, device)
    print_rows(
        [{"model": str(options.out / f"{options.model}.safetensors"), "dev": scores}], options.json
    )
    note(f"to use it, pass --models {options.out}")
    return 0
