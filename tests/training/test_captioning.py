import torch

from medassist.datasets.record import Record
from medassist.models.encoder import FEATURES
from medassist.training import loop
from medassist.training.captioning import train_captioner


def test_stored_float16_features_train_under_bfloat16(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "has_bf16", lambda device: True)
    record = Record("one", "openi", "train", (), findings_text="The heart is enlarged.")
    features = {"one": torch.rand(4, FEATURES).half()}
    captioner = train_captioner([record], features, loop.Schedule(1, 1e-3), tmp_path / "state")
    assert "cardiomegaly" in captioner.words
    assert all(parameter.isfinite().all() for parameter in captioner.parameters())
