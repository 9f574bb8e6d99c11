"""Release fe80ba9 had no parser, so its users' folders and `language_base` know nothing of one."""

from pathlib import Path

import pytest
import torch
import transformers
from encoders import tiny_encoder
from tables import TABLE

from ros_blocks import InputError, Planner, Settings
from ros_blocks.inference import hub, runtime
from ros_blocks.inference.networks import encoder
from ros_blocks.inference.networks.names import NameEmbedding
from ros_blocks.inference.networks.understanding import Understanding
from ros_blocks.inference.torch_runtime import load_weights, save_weights
from ros_blocks.language.parser import Parser

ORDER = "Put the red block on the blue block."


@pytest.fixture(scope="module")
def other_base(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("base")))


@pytest.fixture
def in_torch(monkeypatch):
    """Spares an export, which would take most of the time."""
    monkeypatch.setattr(runtime, "choose_device", lambda _: runtime.Device("cpu:0"))


def test_models_on_another_base_plan_with_the_shipped_parser(other_base, tmp_path, planner):
    names, understanding = NameEmbedding(other_base), Understanding(other_base, ["mug"], 2)
    understanding.word_head = torch.nn.Linear(272, 68)
    understanding.relation_head = torch.nn.Linear(544, 20)
    # The base has been moved since, which is what language_base is for.
    shape = {"base": "where/it_was", "signature": names.base.signature}
    save_weights(tmp_path / "names.safetensors", names, shape)
    path = tmp_path / "understanding.safetensors"
    save_weights(path, understanding, shape | {"arguments": ["mug"], "rank": 2})

    own = Planner(Settings(device="cpu", models=str(tmp_path), language_base=other_base))
    assert own.read(TABLE, ORDER) == planner.read(TABLE, ORDER)
    assert own.plan(TABLE, ORDER).message == planner.plan(TABLE, ORDER).message
    assert load_weights(path, Understanding, "cpu", other_base).arguments == ("mug",)


def test_a_copy_of_the_default_base_serves_the_parser_too(in_torch, monkeypatch):
    revision = hub.REVISIONS[hub.DEFAULT_BASE]
    config = transformers.utils.cached_file(hub.DEFAULT_BASE, "config.json", revision=revision)
    copy, asked_for = str(Path(config).parent), []

    def pretrained(name, *rest):
        asked_for.append(name)
        return hub.pretrained(name, *rest)

    monkeypatch.setattr(encoder, "pretrained", pretrained)
    Parser(Settings(language_base=copy))
    assert asked_for == [copy]


def test_a_base_that_no_model_was_trained_on_is_refused(in_torch, other_base):
    with pytest.raises(InputError, match="correct language_base"):
        Planner(Settings(language_base=other_base))
