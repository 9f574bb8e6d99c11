"""`ros-blocks train`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from ros_blocks.cli.inputs import data_folder, simulated_robot_settings
from ros_blocks.cli.output import note, print_rows
from ros_blocks.cli.parser import settings_of
from ros_blocks.inference.cache import cache_folder
from ros_blocks.inference.devices import choose_device
from ros_blocks.inference.hub import DEFAULT_BASE
from ros_blocks.inference.weights import weights_file
from ros_blocks.io.config import load_training
from ros_blocks.io.files import naming
from ros_blocks.io.settings import Settings
from ros_blocks.pipeline.planner import Planner
from ros_blocks.training.corpus import Corpus
from ros_blocks.training.download import download_blocks
from ros_blocks.training.language.names_trainer import train_names
from ros_blocks.training.language.trainer import train_parser
from ros_blocks.training.nameless.trainer import train_nameless
from ros_blocks.training.own_examples import read_own_samples
from ros_blocks.training.paper_trainer import train_paper
from ros_blocks.training.placement_trainer import train_placement, tune_placement
from ros_blocks.training.recipe import Recipe, Run
from ros_blocks.training.understanding.trainer import train_understanding
from ros_blocks.world.errors import InputError, MissingData

# Each model's trainer, its data, and the recipe of its shipped weights.
_TRAINERS = {
    "placement": (train_placement, ("v1", "v2"), Recipe(10, 2e-3, members=2)),
    "nameless": (train_nameless, ("blank",), Recipe(6, 2e-3, members=2)),
    "paper": (train_paper, ("v2",), Recipe(8, 1e-3)),
    "paper_flat": (train_paper, ("v1",), Recipe(5, 1e-3)),
    "paper_both": (train_paper, ("v1", "v2"), Recipe(4, 1e-3)),
}
_NAMES = Recipe(30, 4e-3, batch_size=256)
_PARSER = Recipe(20, 2e-3, batch_size=64, warm_up=0.03, adapter_rank=32, layers=4)
_POLICY = Recipe(12, 1e-3, batch_size=8)
_TUNING = Recipe(20, 2e-3)
_UNDERSTANDING = Recipe(2, 1.5e-3, warm_up=0.03, adapter_rank=16)
_PARSERS_DATA = (
    "The parser trains on Blocks v1, v2 and blank, and on IGLU's orders; docs/training.md, under "
    "Data, says how to get them"
)


def run(options: Namespace) -> int:
    settings = settings_of(options)
    model = options.model or settings.placement_file
    device = choose_device(settings.device)
    base = settings.language_base or DEFAULT_BASE
    if options.start and model != "parser":
        raise InputError(f"--start is for parser, not {model}")
    if options.keep and not (options.start and 0 < options.keep < 1):
        raise InputError("--keep is a share from 0 to under 1, and needs --start")
    if options.examples:
        scores = _tune(options, settings, model, device)
    elif model == "parser":
        if options.start:
            _check_is_kept(options.start, options.out)
        recipe = _recipe(options, _PARSER)
        job = Run(model, recipe, options.out, start=options.start, keep=options.keep)
        try:
            scores = train_parser(_blocks_folder(options), base, job, device)
        except MissingData as error:
            raise InputError(f"{error}. {_PARSERS_DATA}") from error
    elif model == "understanding":
        job = Run(model, _recipe(options, _UNDERSTANDING), options.out)
        scores = train_understanding(data_folder(options), base, job, device)
    elif model == "names":
        job = Run(model, _recipe(options, _NAMES), options.out)
        scores = train_names(base, job, device)
    elif model.startswith("policy"):
        from ros_blocks.training.policy.trainer import train_policy

        job = Run(model, _recipe(options, _POLICY), options.out)
        scores = train_policy(Planner(simulated_robot_settings(options)), job)
    else:
        train, versions, shipped = _TRAINERS[model]
        recipe = _recipe(options, shipped)
        corpus = Corpus.read(_blocks_folder(options), versions, recipe.limit)
        scores = train(corpus, Run(model, recipe, options.out), device)
    print_rows(
        [{"model": str(options.out / f"{model}.safetensors"), "scores": scores}], options.json
    )
    note(f"to use it, pass --models {options.out}")
    if model == "understanding":
        note("only `evaluate alfred` reads it; to teach the robot a wording, train parser")
    if options.examples:
        note("if your examples give plain relations another meaning, also pass --placement learned")
    return 0


def _tune(options: Namespace, settings: Settings, model: str, device: str) -> str:
    if model != "placement":
        raise InputError(f"--examples tunes the default placement model, not {model}")
    start = weights_file(model, settings.models)
    _check_is_kept(start, options.out)
    recipe = _recipe(options, _TUNING)
    planner = Planner(replace(settings, placement="default"))
    samples = read_own_samples(options.examples, planner)
    if planner.places:
        note(f"these name no block, and are learned as places: {', '.join(sorted(planner.places))}")
    corpus = None
    if options.data or options.download:
        corpus = Corpus.read(_blocks_folder(options), ("v1", "v2"), recipe.limit)
    return tune_placement(
        samples[: recipe.limit],
        sorted(planner.places),
        corpus,
        start,
        Run(model, recipe, options.out, options.examples),
        device,
    )


def _check_is_kept(start: Path, out: Path) -> None:
    if start.resolve().parent == out.resolve():
        raise InputError(
            f"tuning would overwrite {start}, which it starts from; give another --out"
        )


def _recipe(options: Namespace, recipe: Recipe) -> Recipe:
    """A flag overrides the config file."""
    if options.config:
        given = load_training(options.config)
        with naming(options.config):
            recipe = recipe.changed(given)
    flags = {field.name: getattr(options, field.name) for field in fields(Recipe)}
    return recipe.changed({name: value for name, value in flags.items() if value is not None})


def _blocks_folder(options: Namespace) -> Path:
    if not options.download:
        return data_folder(options)
    folder: Path = options.data or cache_folder(settings_of(options).cache) / "blocks"
    download_blocks(folder)
    note(f"the Blocks data is in {folder}")
    return folder
