"""ONNX Runtime and torch give the same answers. Without a GPU, torch runs on the CPU here."""

import math
from pathlib import Path

import pytest
import torch
from tables import SIZE, TABLE, cube, scene_of
from torch.overrides import TorchFunctionMode

from ros_blocks import Planner, Settings
from ros_blocks.evaluation.instructions import read_cases
from ros_blocks.inference import runtime
from ros_blocks.inference.networks.parser import ParserNetwork

DEV = Path(__file__).parents[2] / "benchmarks" / "wordings" / "dev.jsonl"
MODELS = [("learned", False), ("paper", False), ("paper", True)]
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def in_torch(device="cpu:0", **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "choose_device", lambda _: runtime.Device(device))
        return Planner(Settings(**settings))


@pytest.fixture(scope="module", params=["cpu:0", pytest.param("cuda", marks=NEEDS_CUDA)])
def device(request):
    return request.param


def test_both_choose_the_same_block_and_place_for_the_dev_orders(planner, device):
    other, differing = in_torch(device), []
    cases = list(read_cases(DEV))[::3]
    for case in cases:
        plans = [one.plan(case.scene, case.instruction) for one in (planner, other)]
        if plans[0].status != plans[1].status:
            differing.append(case.instruction)
            continue
        for ours, theirs in zip(plans[0].moves, plans[1].moves, strict=True):
            assert ours.block == theirs.block
            assert math.dist(ours.to, theirs.to) < 2e-4
    # Rounding to 8 bits may tip a doubtful order into a refusal, or out of one.
    assert len(differing) <= 1 < len(cases)


@pytest.mark.parametrize(("placement", "flat"), MODELS)
def test_each_placement_model_answers_alike_at_any_size(placement, flat, device):
    settings = {"placement": placement, "flat": flat}
    exported, other = Planner(Settings(device="cpu", **settings)), in_torch(device, **settings)
    for count in (0, 1, 2, 10, 17):
        crowd = [cube("white", 0.15 + 0.06 * (k % 3), 0.047 * (k // 3) - 0.2) for k in range(count)]
        scene = scene_of(*TABLE.blocks, *crowd)
        for text in "Red by blue.", "Put red a bit more than two spaces behind blue, near green.":
            parts = exported.linked(scene, text)
            ours, theirs = (one.model.place(parts, scene, flat) for one in (exported, other))
            assert ours.block == theirs.block
            assert math.dist(ours.position, theirs.position) < SIZE / 100
            assert ours.confidence == pytest.approx(theirs.confidence, abs=2e-3)
    ours, theirs = (one.model.apply_operations(TABLE, {1: 1}, {5: 1}) for one in (exported, other))
    assert math.dist(ours, theirs) < SIZE / 100


def test_a_gpu_that_fills_up_gives_way_to_the_cpu(monkeypatch, planner):
    def full(*_):
        raise torch.cuda.OutOfMemoryError

    on_gpu = in_torch()
    monkeypatch.setattr(ParserNetwork, "read", full)
    with pytest.warns(UserWarning, match="out of memory"):
        assert on_gpu.plan(TABLE, "Put red on blue.") == planner.plan(TABLE, "Put red on blue.")
    assert on_gpu.device == "cpu"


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
    planner = in_torch(placement=placement, flat=flat)
    with StrayTensors() as stray:
        planner.plan(TABLE, "Put the crimson block left of the blue block.")
        planner.model.apply_operations(TABLE, {1: 1}, {0: 1})
    assert stray.calls == []
    # A tensor that is neither parameter nor buffer would stay behind when the model moves.
    for module in planner.model.network._runtime.module.modules():
        assert not any(isinstance(value, torch.Tensor) for value in vars(module).values())
