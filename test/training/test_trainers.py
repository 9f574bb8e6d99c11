"""`train`, on a small corpus that is made up here in the authors' format."""

import gzip
import json
import math
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import safetensors.torch
import torch
from encoders import tiny_encoder
from safetensors.numpy import load_file
from tables import TABLE

from ros_blocks import InputError, Planner, Settings
from ros_blocks.inference.networks.parser import ParserNetwork
from ros_blocks.inference.networks.placement.model import PlacementModel
from ros_blocks.inference.torch_runtime import load_weights, save_weights
from ros_blocks.inference.weights import SHIPPED, arguments_in
from ros_blocks.training import download, loop
from ros_blocks.training.blocks_data import LOGOS, read_examples
from ros_blocks.training.language.dataset import arrays_of
from ros_blocks.training.language.generated import generated_sample
from ros_blocks.training.language.trainer import loss_of
from ros_blocks.training.recipe import Recipe, Run


def structure(rng, rotations):
    before = [[0.4 * k - 0.8, 0.1, rng.uniform(-0.8, 0.8)] for k in range(5)]
    moved, beside = rng.sample(range(5), 2)
    after = [list(place) for place in before]
    after[moved] = [before[beside][0], 0.1, before[beside][2] + 0.16]
    sentences = [f"{verb} {LOGOS[moved]} behind {LOGOS[beside]}" for verb in ("put", "move", "set")]
    note = {"type": "A0", "start": 0, "finish": 1, "notes": sentences}
    fields = {"states": [before, after], "decoration": "logo", "side_length": 0.1524}
    return (
        fields | {"notes": [note]} | ({"rotations": [[[0, 0, 0, 1]] * 5] * 2} if rotations else {})
    )


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("blocks"), random.Random(0)
    for name in ("trainset", "devset", "trainset_v2", "devset_v2"):
        lines = "".join(json.dumps(structure(rng, "v2" in name)) + "\n" for _ in range(12))
        (folder / f"{name}.json.gz").write_bytes(gzip.compress(lines.encode()))
    return folder


@pytest.fixture
def server(corpus):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=corpus)
    ) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_corpus_is_read_into_the_table_frame(corpus):
    example = read_examples(corpus, "v2", "dev")[0]
    beside = next(b for b in example.scene.blocks if example.instruction.endswith(b.label))
    assert example.to == pytest.approx((beside.position[0] + 0.16, beside.position[1], 0.0762))
    assert example.scene.blocks[0].position[1] == 0.8


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        ("placement", []),
        ("paper", ["--placement", "paper"]),
        ("paper_flat", ["--placement", "paper", "--flat"]),
    ],
)
def test_a_config_trains_a_model_that_loads_and_has_a_card(corpus, tmp_path, command, model, flags):
    config = tmp_path / "config.yaml"
    config.write_text("training:\n  epochs: 1\n  seed: 7\n  members: 1\n  limit: 8\n")
    result = command("train", model, "--data", corpus, "--config", config, "--out", tmp_path)
    assert result.status == 0, result.err
    assert "| Seed | 7 |" in (tmp_path / f"{model}.md").read_text()
    scores = command("evaluate", "--data", corpus, "--limit", 2, "--json", *flags).lines
    own = command("evaluate", "--data", corpus, "--limit", 2, "--json", "--models", tmp_path).lines
    assert own != scores


def test_a_killed_run_resumes_to_the_same_weights(corpus, tmp_path, command, monkeypatch):
    def train(out, *flags):
        recipe = "--epochs", 2, "--members", 1, *flags
        return command("train", "--data", corpus, "--out", tmp_path / out, *recipe)

    def killed_after_saving(*arguments, write=loop.write_whole):
        write(*arguments)
        raise KeyboardInterrupt

    assert train("whole").status == 0
    with monkeypatch.context() as patch:
        patch.setattr(loop, "write_whole", killed_after_saving)
        assert train("resumed").status == 130
    assert not (tmp_path / "resumed" / "placement.safetensors").exists()
    assert "other settings" in train("resumed", "--batch-size", 8).err
    resumed = train("resumed")
    assert "epoch 1/2" not in resumed.err
    files = (tmp_path / out / "placement.safetensors" for out in ("whole", "resumed"))
    torch.testing.assert_close(*map(safetensors.torch.load_file, files))


def test_a_run_that_release_fe80ba9_began_is_taken_for_the_same_run():
    assert Run("placement", Recipe(10, 2e-3), Path()).fingerprint(1, "data") == "ca501884"


def test_the_papers_recipe_trains_any_encoder_on_alfreds_own_files(tmp_path, command):
    base = tiny_encoder(tmp_path / "base")
    actions = [("GotoLocation", ["desk"]), ("PickupObject", ["mug"]), ("NoOp", [])]
    trajectory = {
        "plan": {"high_pddl": [{"discrete_action": {"action": a, "args": r}} for a, r in actions]},
        "turk_annotations": {
            "anns": [{"task_desc": "Get it.", "high_descs": ["Walk.", "Take the mug."]}]
        },
        "scene": {"object_poses": [{"objectName": "Mug_1"}, {"objectName": "Pen_2"}]},
    }
    for split in ("train", "valid_seen", "valid_unseen"):
        (tmp_path / split / "trial").mkdir(parents=True)
        (tmp_path / split / "trial" / "traj_data.json").write_text(json.dumps(trajectory))
    recipe = "--config", Path(__file__).parents[2] / "config" / "nsif_roberta.yaml"
    flags = "--language-base", base, "--learning-rate", 0.01, "--epochs", 10
    result = command(
        "train", "understanding", *recipe, *flags, "--data", tmp_path, "--out", tmp_path
    )
    assert result.status == 0, result.err
    rows = command("evaluate", "alfred", "--data", tmp_path, "--models", tmp_path, "--json").lines
    assert (rows[-2]["reading"], rows[-2]["all_wordings_right"]) == ("step alone", 1)


@pytest.mark.parametrize("model", ["parser", "names", "nameless"])
def test_the_language_models_train_and_load(data, tmp_path, command, model):
    recipe = "--epochs", 1, "--members", 1, "--limit", 20 if model == "names" else 4
    result = command("train", model, "--data", data, "--out", tmp_path, *recipe)
    assert result.status == 0, result.err
    assert f"train {model}" in (tmp_path / f"{model}.md").read_text()
    assert Planner(Settings(models=str(tmp_path))).plan(TABLE, "Put red on blue.", force=True).ok


def test_the_parser_goes_on_from_weights_that_it_is_given(data, tmp_path, command):
    flags = "--data", data, "--out", tmp_path, "--epochs", 1, "--limit", 4, "--learning-rate", 1e-6
    result = command("train", "parser", *flags, "--start", SHIPPED / "parser.safetensors")
    assert result.status == 0, result.err
    assert "--start parser.safetensors" in (tmp_path / "parser.md").read_text()
    assert Planner(Settings(models=str(tmp_path))).plan(TABLE, "Put red on blue.").ok
    for start, cause in (
        (tmp_path / "parser.safetensors", "would overwrite"),
        (SHIPPED / "names.safetensors", "not this kind of model"),
    ):
        assert cause in command("train", "parser", *flags, "--start", start).err


def test_the_parser_reads_a_message_alike_in_a_padded_batch_and_alone():
    network, rng = (
        load_weights(SHIPPED / "parser.safetensors", ParserNetwork, "cpu"),
        random.Random(0),
    )
    samples = [generated_sample(rng) for _ in range(4)]
    assert len({len(sample.words) for sample in samples}) > 1
    with torch.no_grad():
        together, *alone = (
            loss_of(network, arrays_of(batch, network.base.pieces))[0].item()
            for batch in (samples, *([sample] for sample in samples))
        )
    assert 4 * together == pytest.approx(sum(alone), rel=1e-3)


def test_a_share_of_the_first_weights_is_kept(data, tmp_path, command):
    flags = "train", "parser", "--data", data, "--out", tmp_path, "--epochs", 1, "--limit", 4
    start, moved = SHIPPED / "parser.safetensors", []
    first = load_file(start)
    for share in 0, 0.75:
        assert command(*flags, "--start", start, "--keep", share).status == 0
        last = load_file(tmp_path / "parser.safetensors")
        moved.append(sum(abs(last[key].astype(float) - first[key]).sum() for key in first))
    # About a quarter, less what 16 bits round away.
    assert 0 < moved[1] < moved[0] / 3
    assert "needs --start" in command(*flags, "--keep", 0.5).err


@pytest.fixture
def parsers_data(corpus, tmp_path):
    for split in ("train", "dev"):
        for version, like in (("", ""), ("_v2", "_v2"), ("_blank", "")):
            (tmp_path / f"{split}set{version}.json.gz").symlink_to(
                corpus / f"{split}set{like}.json.gz"
            )
    (tmp_path / "iglu").mkdir()
    return tmp_path


def iglu_file(*lines):
    return gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode())


# Its program in iglu_programs.txt has two steps.
IGLU = iglu_file({"id": "game-1014", "instruction": "Clear the lowest row. Put purple there."})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("trainset_blank.json.gz", None, "has no trainset_blank.json"),
        ("iglu/train.jsonl.gz", None, "train.jsonl.gz. The parser trains on"),
        ("iglu/train.jsonl.gz", IGLU[:-12], "damaged"),
        ("iglu/train.jsonl.gz", iglu_file({"id": "game-1014"}), 'line 1: a line has no "instr'),
        ("iglu/train.jsonl.gz", iglu_file({"id": "mine", "instruction": "Go."}), "too few"),
        ("iglu/train.jsonl.gz", IGLU, "2 layers are wanted"),
    ],
    ids=["no blocks", "no iglu", "cut short", "no instruction", "other orders", "layers"],
)
def test_what_the_parser_cannot_train_on_is_named(parsers_data, command, name, content, cause):
    (parsers_data / name).unlink(missing_ok=True)
    if content:
        (parsers_data / name).write_bytes(content)
    base = tiny_encoder(parsers_data / "base") if content == IGLU else "never/reached"
    flags = "--layers", 2, "--language-base", base, "--out", parsers_data / "out"
    result = command("train", "parser", "--data", parsers_data, *flags)
    assert result.status == 2
    assert cause in result.err


def own_line(block="red", to=(0.2, -0.3, 0.02)):
    number = next(b.id for b in TABLE.blocks if b.label == block)
    instruction = f"Put {block} by the feeder."
    return {
        "scene": TABLE.to_json(),
        "instruction": instruction,
        "move": {"block": number, "to": to},
    }


def test_tuning_teaches_a_place_of_the_users_own(tmp_path, command, planner):
    examples = tmp_path / "own.jsonl"
    examples.write_text("".join(json.dumps(own_line(name)) + "\n" for name in ("red", "blue")))
    # One member of the shipped ensemble halves the time.
    arguments = arguments_in(SHIPPED / "placement.safetensors") | {"members": 1}
    single = PlacementModel(**arguments)
    shipped = load_weights(SHIPPED / "placement.safetensors", PlacementModel, "cpu")
    single.networks[0].load_state_dict(shipped.networks[0].state_dict())
    save_weights(tmp_path / "placement.safetensors", single, arguments)
    result = command(
        "train", "--examples", examples, "--models", tmp_path, "--out", tmp_path / "out"
    )
    assert result.status == 0, result.err
    tuned = Planner(Settings(device="cpu", models=str(tmp_path / "out")))

    def miss(one):
        (move,) = one.plan(TABLE, "Put red by the feeder.", force=True).moves
        return math.dist(move.to, (0.2, -0.3, 0.02))

    assert miss(tuned) < 0.03 < miss(planner)
    assert tuned.plan(TABLE, "Put red by the feeder.").status != "not_found"
    assert tuned.plan(TABLE, "Put red on blue.").message == "red onto blue"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "JSON"),
        (own_line() | {"move": {"block": 9, "to": [0, 0, 0]}}, "no id in the scene"),
        (own_line(to=(200, 100, 20)), "metres"),
        (own_line() | {"instruction": "Put the pink block on blue."}, "pink"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, command, line, cause):
    examples = tmp_path / "own.jsonl"
    examples.write_text(
        f"{json.dumps(own_line())}\n\n{line if line == '{' else json.dumps(line)}\n"
    )
    result = command("train", "--examples", examples, "--out", tmp_path / "out")
    assert result.status == 2
    assert "line 3" in result.err
    assert cause in result.err
    assert not (tmp_path / "out").exists()


def test_a_download_is_kept_only_if_its_checksum_is_right(corpus, server, tmp_path):
    name = "devset.json.gz"
    with pytest.raises(InputError, match="wrong checksum"):
        download.download_blocks(tmp_path, server, {name: "0" * 64})
    with pytest.raises(InputError, match="cannot download"):
        download.download_blocks(tmp_path, server, {"absent.json.gz": "0" * 64})
    assert not list(tmp_path.iterdir())
    download.download_blocks(tmp_path, server, {name: download.checksum_of(corpus / name)})
    assert (tmp_path / name).read_bytes() == (corpus / name).read_bytes()


def test_the_checksums_are_those_of_the_public_corpus(data):
    found = {name: download.checksum_of(data / "blocks" / name) for name in download.CHECKSUMS}
    assert found == download.CHECKSUMS
