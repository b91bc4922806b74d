import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from medassist.locations import CHECKPOINTS
from medassist.models.checkpoint import LABELS, load_checkpoint
from medassist.models.encoder import Encoder, pool_evidence
from medassist.models.preprocess import prepare
from medassist.models.vision import Vision

CPU = torch.device("cpu")
gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture(scope="module")
def weights():
    return load_checkpoint(CHECKPOINTS).part("encoder")


@pytest.fixture(scope="module")
def grey(assistant, chest):
    size = assistant.model.settings.size
    return torch.from_numpy(np.stack([prepare(chest.pixels[20 * cut :], size).grey for cut in range(3)]))


@pytest.mark.parametrize(
    ("device", "precise", "tolerance"),
    [
        ("cpu", True, 2e-3),
        ("cpu", False, 0.25),
        pytest.param("cuda", True, 0.02, marks=gpu),
        pytest.param("cuda", False, 0.05, marks=gpu),
    ],
)
def test_the_fast_encoder_matches_torchvisions_on_the_cpu(weights, grey, device, precise, tolerance):
    plain = Encoder(len(LABELS)).eval()
    plain.load_state_dict(weights)
    with torch.no_grad():
        expected = pool_evidence(plain.tagger(plain(grey[:, None] / 255)))
    sights = Vision(weights, torch.device(device), precise).see(grey)
    assert (torch.stack([sight.logits for sight in sights]) - expected).abs().max() < tolerance


def test_running_out_of_memory_shrinks_the_batch(weights, grey, monkeypatch):
    vision = Vision(weights, CPU, precise=True)
    expected, whole_pass = vision.see(grey), vision._pass

    def cramped(batch):
        if len(batch) > 1:
            raise torch.OutOfMemoryError
        return whole_pass(batch)

    monkeypatch.setattr(vision, "_pass", cramped)
    for sight, wanted in zip(vision.see(grey), expected, strict=True):
        torch.testing.assert_close(sight.logits, wanted.logits, atol=1e-3, rtol=0)
    assert vision.batch_size == 1


def test_waiting_threads_share_one_pass_and_each_gets_its_own_view(weights, grey, monkeypatch):
    vision, sizes = Vision(weights, CPU, precise=True), []
    expected, whole_pass = vision.see(grey), vision._pass
    monkeypatch.setattr(vision, "_pass", lambda batch: sizes.append(len(batch)) or whole_pass(batch))
    with ThreadPoolExecutor(3) as pool:
        with vision._lock:
            results = pool.map(vision.see, grey.split(1))
            while len(vision._waiting) < 3:
                time.sleep(0.01)
        for (sight,), wanted in zip(results, expected, strict=True):
            torch.testing.assert_close(sight.logits, wanted.logits, atol=1e-3, rtol=0)
    assert sizes == [3]


def test_a_border_is_cropped_and_a_marker_stays_in_its_corner():
    pixels = np.random.default_rng(0).uniform(0.2, 0.5, (400, 300)).astype(np.float32)
    pixels[:60, :60] = 1
    prepared = prepare(np.pad(pixels, ((100, 0), (0, 100))), 64)
    assert prepared.crop == pytest.approx((0, 0.2, 0.75, 1))
    assert prepared.grey[:8, :8].min() > 240 > prepared.grey[16:, 16:].max()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2)])
def test_any_shape_can_be_prepared(shape):
    assert prepare(np.random.default_rng(0).random(shape, np.float32), 64).grey.shape == (64, 64)
