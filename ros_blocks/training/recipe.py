"""How long and on what a model trains: the `training` section of a config, and its flags."""

from __future__ import annotations

import shlex
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ros_blocks import values
from ros_blocks.errors import InputError
from ros_blocks.io.files import naming

_RANGES = {
    "epochs": (1, 10_000),
    "seed": (0, 1_000_000),
    "members": (1, 16),
    "batch_size": (1, 4096),
    "adapter_rank": (0, 256),
    "limit": (1, values.LARGEST_NUMBER),
}


@dataclass(frozen=True)
class Recipe:
    epochs: int
    learning_rate: float
    batch_size: int = 32
    seed: int = 1
    members: int = 1
    """Networks in the default model's ensemble."""
    limit: int | None = None
    """Uses only this many sentences of each file, for a quick trial."""
    warm_up: float | None = None
    """For understanding: the share of the steps over which the learning rate rises."""
    adapter_rank: int | None = None
    """For understanding: 0 tunes the whole base, in place of adapters."""
    alfred_only: bool | None = None
    """For understanding: an epoch is all of ALFRED's steps and nothing else, as in NS-IF."""

    def changed(self, changes: Mapping[str, Any]) -> Recipe:
        checked: dict[str, Any] = {}
        for name, value in changes.items():
            if name == "learning_rate":
                checked[name] = values.within(value, name, 1e-7, 1)
            elif name == "warm_up":
                checked[name] = values.within(value, name, 0.001, 1)
            elif name == "alfred_only":
                checked[name] = values.boolean(value, name)
            elif name in _RANGES:
                checked[name] = int(
                    values.within(values.whole_number(value, name), name, *_RANGES[name])
                )
            else:
                known = ", ".join(field.name for field in fields(self))
                raise InputError(f"training has {values.shown(name)}; it may have {known}")
        return replace(self, **checked)


@dataclass(frozen=True)
class Run:
    """One use of `ros-blocks train`."""

    model: str
    recipe: Recipe
    out: Path
    examples: Path | None = None

    @property
    def command(self) -> str:
        given = {field.name: getattr(self.recipe, field.name) for field in fields(Recipe)}
        flags = [
            f"--{name.replace('_', '-')} {value}"
            for name, value in given.items()
            if value is not None
        ]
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
        return f"{zlib.crc32(repr(facts).encode(errors='replace')):08x}"
