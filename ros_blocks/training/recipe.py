"""How long and on what a model trains: the `training` section of a config, and its flags."""

from __future__ import annotations

import shlex
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ros_blocks.io.declaration import check_fields, check_names, declared
from ros_blocks.io.files import naming


@dataclass(frozen=True)
class Recipe:
    epochs: int = declared(1, "Passes over the data.", (1, 10_000, ""))
    learning_rate: float = declared(1e-3, "At its highest.", (1e-7, 1, ""))
    batch_size: int = declared(32, "Samples in a step.", (1, 4096, ""))
    seed: int = declared(1, "Of all that is random.", (0, 1_000_000, ""))
    members: int = declared(1, "Networks in the default model's ensemble.", (1, 16, ""))
    limit: int | None = declared(None, "Use only N examples, for a quick trial.", (1, 1e9, ""))
    warm_up: float | None = declared(
        None,
        "For parser and understanding: the share of the steps in which the rate rises.",
        (0.001, 1, ""),
    )
    adapter_rank: int | None = declared(
        None,
        "For parser and understanding: 0 tunes the whole base, in place of adapters.",
        (0, 256, ""),
    )
    alfred_only: bool | None = declared(
        None, "Has no effect, since understanding always trains on ALFRED alone."
    )
    layers: int | None = declared(
        None, "For parser: how many of the base's layers it uses; 0 for all.", (0, 64, "")
    )

    def __post_init__(self) -> None:
        check_fields(self)

    def changed(self, changes: Mapping[str, Any]) -> Recipe:
        check_names(Recipe, changes, "setting of training")
        return replace(self, **changes)


@dataclass(frozen=True)
class Run:
    """One use of `ros-blocks train`."""

    model: str
    recipe: Recipe
    out: Path
    examples: Path | None = None
    start: Path | None = None
    """The weights that it goes on from."""
    keep: float = 0.0
    """Their share in the result, which is a weighted mean of them and the trained ones."""

    @property
    def command(self) -> str:
        given = {field.name: getattr(self.recipe, field.name) for field in fields(Recipe)}
        flags = [
            f"--{name.replace('_', '-')} {value}"
            for name, value in given.items()
            if value is not None
        ]
        flags += [f"--start {shlex.quote(self.start.name)}"] if self.start else []
        flags += [f"--keep {self.keep}"] if self.keep else []
        source = f"--examples {shlex.quote(self.examples.name)}" if self.examples else "--data DATA"
        needs_data = not self.model.startswith(("names", "policy"))
        return " ".join(
            ["ros-blocks train", self.model, *[source] * needs_data, "--out OUT", *flags]
        )

    def checkpoint(self, name: str) -> Path:
        with naming(self.out):
            (self.out / "checkpoints").mkdir(parents=True, exist_ok=True)
        return self.out / "checkpoints" / f"{name}.safetensors"

    def fingerprint(self, seed: int, *data: object) -> str:
        """Differs between runs that must not share a checkpoint.

        A member's does not depend on the others.
        """
        facts = replace(self.recipe, seed=seed, members=1), data
        # A run that was begun before recipes had `layers` can still be resumed.
        text = repr(facts).replace(", layers=None", "")
        return f"{zlib.crc32(text.encode(errors='replace')):08x}"
