import pytest
import torch

from medassist.training import loop
from medassist.training.loop import Schedule, fit


def run(state_file, killed_at=None):
    torch.manual_seed(0)
    model, inputs = torch.nn.Linear(3, 1), torch.randn(64, 3)

    def batches_of(epoch):
        if epoch == killed_at:
            raise KeyboardInterrupt
        return inputs[torch.randperm(64)].split(8)

    def loss_of(batch):
        return (model(batch)[:, 0].float() - batch.sum(1)).square().mean()

    return fit(model, batches_of, loss_of, Schedule(6, 0.1), state_file), model.weight.detach()


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_SAVES", -1)
    losses, weights = run(tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", killed_at=3)
    resumed_losses, resumed_weights = run(tmp_path / "broken", killed_at=0)
    assert losses[-1] < losses[0] / 10
    assert resumed_losses == losses and torch.equal(resumed_weights, weights)


def test_a_run_decays_its_rate_stops_early_and_keeps_its_best_weights(tmp_path):
    model, seen, val_losses = torch.nn.Linear(1, 1), [], iter([3.0, 2.0, 2.5, 2.6, 1.0])

    def validate():
        seen.append(float(model.bias.detach()))
        return next(val_losses)

    schedule = Schedule(9, 0.1, 0, patience=2, decay=0.1)
    for _ in range(2):
        losses = fit(
            model, lambda _: [[0]], lambda _: model.bias.sum(), schedule, tmp_path / "s", validate=validate
        )
        assert len(losses) == 4 and model.bias == seen[1]
    assert (-torch.tensor(seen).diff()).tolist() == pytest.approx([0.1, 0.1, 0.01], rel=1e-3)
