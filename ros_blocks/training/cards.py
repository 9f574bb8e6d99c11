"""Writes a trained model, and beside it a card that says how it was made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch

from ros_blocks.inference.torch_runtime import save_weights
from ros_blocks.io.files import write_whole
from ros_blocks.training.recipe import Run

_CREDITS = {
    "Blocks": """The Blocks corpus is by Bisk, Yuret and Marcu (2016) and
Bisk, Shih, Choi and Marcu (2018), and its sentences were written by crowd workers.
Names in it were marked by rule, and the dev scores use those marks.
""",
    "ALFRED": "ALFRED is by Shridhar et al. (2020), and was worded by crowd workers.\n",
    "IGLU": """IGLU is by Kiseleva et al. (2022) and Mohanty et al. (2022),
and was worded by crowd workers. The programs for its orders are model-labelled.
""",
    "generated": "Any generated sentences come from model-written phrases.\n",
}


def publish(
    run: Run, model: torch.nn.Module, arguments: Mapping[str, Any], data: str, scores: str
) -> None:
    save_weights(run.out / f"{run.model}.safetensors", model, arguments)
    rows = {
        "Command": f"`{run.command}`",
        "Data": data,
        "Seed": run.recipe.seed,
        "Parameters": f"{sum(parameter.numel() for parameter in model.state_dict().values()):,}",
        "Scores": scores,
    }
    table = "".join(f"| {name} | {_cell(str(value))} |\n" for name, value in rows.items())
    credit = "".join(text for source, text in _CREDITS.items() if source in data)
    card = f"# {run.model}.safetensors\n\n| | |\n|---|---|\n{table}\n{credit}"
    write_whole(run.out / f"{run.model}.md", card.encode(errors="replace"))


def _cell(text: str) -> str:
    """A user's file name may hold anything."""
    return " ".join(text.split()).replace("|", "\\|")
