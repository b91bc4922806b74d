import pytest
import torch

from medassist import MedAssistError
from medassist.models.checkpoint import LABELS
from medassist.models.device import choose_device
from medassist.models.encoder import Encoder
from medassist.models.vision import Vision

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def card(monkeypatch):
    """A stand-in that torch lists as a GPU, and whose kernels fail with `fault`."""

    def card(fault=None):
        def ones(*size, device):
            if fault:
                raise RuntimeError(f"{fault}\nAdvice for torch's developers.")
            return torch.zeros(size)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch, "ones", ones)

    return card


def test_a_working_card_is_chosen(card, caplog):
    card()
    assert (choose_device().type, choose_device("cuda:0").index, caplog.messages) == ("cuda", 0, [])


def test_an_unsupported_card_gives_the_cpu_and_says_why(card, caplog):
    card(NO_KERNEL)
    assert choose_device().type == "cpu"
    assert caplog.messages == [f"torch cannot use the GPU ({NO_KERNEL}), so the CPU is used."]


def test_an_unsupported_card_that_is_asked_for_is_refused(card):
    card(NO_KERNEL)
    with pytest.raises(MedAssistError, match=r"no kernel image .* Use --device cpu"):
        choose_device("cuda")


@pytest.mark.parametrize("precise", [True, False])
def test_a_precise_pass_switches_tf32_off_while_it_runs(precise, monkeypatch):
    allowed, tag = [], Encoder.tag
    monkeypatch.setattr(
        Encoder, "tag", lambda *own: allowed.append(torch.backends.cudnn.allow_tf32) or tag(*own)
    )
    vision = Vision(Encoder(len(LABELS)).state_dict(), torch.device("cpu"), precise)
    vision.see(torch.zeros(1, 64, 64, dtype=torch.uint8))
    assert (allowed, torch.backends.cudnn.allow_tf32) == ([not precise], True)
