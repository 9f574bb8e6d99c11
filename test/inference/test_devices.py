import ctypes
import json
import subprocess
import sys

import pytest
import torch

from ros_blocks import InputError
from ros_blocks.inference.devices import choose_device, cuda_fault


@pytest.fixture(autouse=True)
def forgetful():
    cuda_fault.cache_clear()
    yield
    cuda_fault.cache_clear()


@pytest.fixture
def too_new_a_gpu(monkeypatch):
    def ones(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(ctypes, "CDLL", lambda _: None)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch, "ones", ones)


def test_auto_says_why_it_leaves_a_gpu_that_cannot_run_an_operation(too_new_a_gpu):
    with pytest.warns(UserWarning, match="the CPU is used, since .* no kernel image"):
        assert choose_device("auto") == "cpu"


def test_cuda_is_refused_on_such_a_gpu(too_new_a_gpu):
    with pytest.raises(InputError, match=r"device is cuda, but .* no kernel image"):
        choose_device("cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_doctor_names_the_device_that_will_be_used():
    # In a process of its own, since it starts ROS.
    command = [sys.executable, "-m", "ros_blocks", "doctor", "--device", "cuda", "--seconds", "0.1"]
    out = subprocess.run([*command, "--json"], capture_output=True).stdout
    findings = map(json.loads, out.splitlines())
    verdicts = {finding["check"]: finding for finding in findings}
    assert "device is cuda, but" in verdicts["device"]["message"]
    assert verdicts["device"]["verdict"] != verdicts["models"]["verdict"]
