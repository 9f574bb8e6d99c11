import json
import math

import pytest
import safetensors.torch
import torch
from tables import SIZE, TABLE, cube, scene_of
from torch.overrides import TorchFunctionMode

from ros_blocks import InputError, Planner, Settings
from ros_blocks.inference.networks.placement.batch import Batch, ask
from ros_blocks.inference.networks.placement.ensemble import answer
from ros_blocks.inference.tracing import Traced
from ros_blocks.inference.weights import SHIPPED, arguments_in, choose_device

MODELS = [("default", False), ("paper", False), ("paper", True)]


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("blocks", [3, 4, 5, 6, 13, 20])
@pytest.mark.parametrize(
    "text", ["Red by blue.", "Put red a bit more than two spaces behind blue, near green."]
)
def test_members_traced_in_lockstep_answer_as_they_do_one_by_one(planner, flat, blocks, text):
    crowd = [
        cube("white", 0.15 + 0.06 * (k % 3), 0.047 * (k // 3) - 0.2) for k in range(blocks - 3)
    ]
    scene = scene_of(cube("red", -0.1, 0.1), cube("blue", 0, 0), cube("green", 0.03, -0.13), *crowd)
    parts = planner.linked(scene, text)
    placement = planner.model.place(parts, scene, flat)
    assert planner.model.ensemble.traced.is_traced
    apart = answer(planner.model.networks, Batch.of([ask(parts, scene, flat)], planner.device))
    assert placement.position == pytest.approx(SIZE * apart.position[0].numpy(), abs=1e-5)
    confidence = planner.model.calibration(apart.chances).item()
    assert placement.confidence == pytest.approx(confidence, abs=1e-4)


def test_a_trace_that_takes_a_size_for_a_constant_is_not_used():
    class Mean(torch.nn.Module):
        def forward(self, values):
            return (values.sum() / len(values),)

    mean = Traced(Mean(), [torch.ones(2)], [torch.ones(3)])
    assert not mean.is_traced
    assert mean(torch.ones(5)) == (1,)


class StrayTensors(TorchFunctionMode):
    """Collects the calls that make a tensor from nothing without saying on which device."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        given = torch.utils._pytree.tree_leaves((args, kwargs))
        from_nothing = not any(isinstance(leaf, torch.Tensor) for leaf in given)
        if isinstance(result, torch.Tensor) and from_nothing and kwargs.get("device") is None:
            self.calls.append(function.__name__)
        return result


def test_the_check_for_stray_tensors_finds_one():
    with StrayTensors() as stray:
        torch.zeros(2, device="cpu") + torch.arange(2)
    assert stray.calls == ["arange"]


@pytest.mark.parametrize(("placement", "flat"), MODELS)
def test_every_tensor_is_made_on_the_chosen_device(placement, flat):
    planner = Planner(Settings(device="cpu", placement=placement, flat=flat))
    with StrayTensors() as stray:
        planner.plan(TABLE, "Put the red block left of the blue block.")
        planner.model.apply_operations(TABLE, {1: 1}, {0: 1})
    assert stray.calls == []
    # A tensor that is neither parameter nor buffer would stay behind when the model moves.
    for module in planner.model.modules():
        assert not any(isinstance(value, torch.Tensor) for value in vars(module).values())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_cuda_without_a_gpu_is_an_error():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="device is cuda, but"):
        Planner(Settings(device="cuda"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize(("placement", "flat"), MODELS)
def test_cuda_agrees_with_the_cpu(placement, flat):
    planners = (
        Planner(Settings(device=d, placement=placement, flat=flat)) for d in ("cpu", "cuda")
    )
    one, other = (p.plan(TABLE, "Put red left of blue.", force=True).moves[0] for p in planners)
    assert one.to == pytest.approx(other.to, abs=5e-4)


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


def test_shipped_weights_have_cards_and_fit_in_30_megabytes():
    files = list(SHIPPED.glob("*.safetensors"))
    assert 0 < sum(file.stat().st_size for file in files) < 30e6
    for file in files:
        card = file.with_suffix(".md").read_text()
        assert all(f"| {row} |" in card for row in ("Command", "Data", "Seed", "Scores"))
