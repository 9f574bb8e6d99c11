import json
import math

import pytest
import safetensors.torch
import torch

from ros_blocks import InputError, Planner, Settings
from ros_blocks.inference.weights import SHIPPED, arguments_in


@pytest.mark.parametrize("cause", ["damaged", "not finite", "upgrade", "not this kind"])
def test_a_bad_model_file_is_named(tmp_path, cause):
    shipped, path = SHIPPED / "placement.safetensors", tmp_path / "placement.safetensors"
    if cause == "damaged":
        path.write_bytes(shipped.read_bytes()[:100_000])
    elif cause == "not this kind":
        path.write_bytes((SHIPPED / "names.safetensors").read_bytes())
    else:
        tensors = safetensors.torch.load_file(shipped)
        tensors["calibration.bias"] = torch.tensor(math.nan)
        header = {"format": 1 + (cause == "upgrade"), "arguments": arguments_in(shipped)}
        safetensors.torch.save_file(tensors, path, {"ros_blocks": json.dumps(header)})
    with pytest.raises(InputError, match=cause):
        Planner(Settings(device="cpu", models=str(tmp_path)))


def test_shipped_weights_have_cards_and_fit_in_40_megabytes():
    files = list(SHIPPED.glob("*.safetensors"))
    assert 0 < sum(file.stat().st_size for file in files) < 40e6
    for file in files:
        card = file.with_suffix(".md").read_text()
        assert all(f"| {row} |" in card for row in ("Command", "Data", "Seed", "Scores"))
