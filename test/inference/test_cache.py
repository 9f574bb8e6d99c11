"""With a network of one layer, so that each export takes a moment."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from ros_blocks import InputError, Settings
from ros_blocks.inference import export
from ros_blocks.inference.runtime import Network
from ros_blocks.inference.torch_runtime import save_weights

ONES = np.ones((3, 2), np.float32)


class Doubler(torch.nn.Module):
    def __init__(self, factor=2.0):
        super().__init__()
        self.factor = torch.nn.Parameter(torch.tensor(factor))

    def examples(self, size):
        return {"scale": (np.ones((size, 2), np.float32),)}

    def scale(self, values):
        return (values * self.factor,)


class Mean(Doubler):
    def scale(self, values):
        return (values / len(values),)


@pytest.fixture
def exports(monkeypatch):
    made, real = [], export.export
    monkeypatch.setattr(export, "export", lambda *given: (made.append(given), real(*given)))
    return made


@pytest.fixture
def run(tmp_path):
    save_weights(tmp_path / "names.safetensors", Doubler(), {})

    def run(name="Doubler", cache=tmp_path / "cache"):
        settings = Settings(device="cpu", models=tmp_path, cache=cache)
        return Network(f"{__name__}:{name}", "names", settings).run("scale", ONES)[0][0, 0]

    return run


def test_an_export_is_made_once_for_each_set_of_weights(run, exports, tmp_path):
    assert (run(), run(), len(exports)) == (2, 2, 1)
    save_weights(tmp_path / "names.safetensors", Doubler(3.0), {})
    assert (run(), len(exports)) == (3, 2)


def test_two_that_start_together_share_one_export(run, exports):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: run(), range(2))) == [2, 2]
    assert len(exports) == 1


@pytest.mark.parametrize("name", ["scale.ort", "checksums.json"])
@pytest.mark.parametrize("damage", ["cut short", "one bit", "deleted"])
def test_a_damaged_entry_is_made_again(run, exports, tmp_path, name, damage):
    run()
    (file,) = tmp_path.glob(f"cache/*/{name}")
    data = bytearray(file.read_bytes())
    data[-3] ^= 1
    file.write_bytes(data[:9] if damage == "cut short" else data)
    if damage == "deleted":
        file.unlink()
    assert (run(), run(), len(exports)) == (2, 2, 2)


def test_an_export_that_dies_half_way_leaves_nothing_to_trip_over(run, tmp_path):
    def dies(_, folder):
        (folder / "scale.ort").write_bytes(b"half")
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export, "export", dies)
        run()
    assert not list(tmp_path.rglob("*.ort"))
    assert run() == 2


def test_a_cache_that_cannot_be_written_names_the_setting(run, tmp_path):
    with pytest.raises(InputError, match="set cache, or XDG_CACHE_HOME"):
        run(cache=tmp_path / "names.safetensors" / "cache")


def test_an_export_that_takes_a_size_for_a_constant_is_not_used(run, caplog):
    assert run("Mean") == pytest.approx(2 / 6)
    assert "torch runs it instead" in caplog.text
