"""ampkit.save and ampkit.load."""

import io
import pickle

import ampkit
import pytest
import torch
from support import bits


def new_run():
    model = ampkit.nn.Linear(3, 2)
    optimizer = ampkit.optim.AdamW(model.parameters())
    scheduler = ampkit.optim.lr_scheduler.CosineAnnealingLR(optimizer, 9)
    return [model, optimizer, ampkit.GradScaler("cpu", 4.0, growth_interval=2), scheduler]


def train(model, optimizer, scaler, scheduler):
    for _ in range(3):
        with ampkit.autocast("cpu", ampkit.float16):
            loss = model(ampkit.randn(4, 3)).norm()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        scheduler.step()
        optimizer.zero_grad()
    return bits(model.weight), scaler.get_scale()


def test_a_run_resumes_bit_for_bit(tmp_path):
    first, second = new_run(), new_run()
    train(*first)
    states = [part.state_dict() for part in first]
    ampkit.save({"parts": states, "random": ampkit.get_rng_state()}, tmp_path / "run.pt")
    expected = train(*first)

    loaded = ampkit.load(tmp_path / "run.pt")
    for part, state in zip(second, loaded["parts"], strict=True):
        part.load_state_dict(state)
    ampkit.set_rng_state(loaded["random"])
    assert train(*second) == expected


def test_tensors_keep_their_kind_and_can_change_device():
    weight, file = ampkit.nn.Parameter(ampkit.randn(2).to("cuda", ampkit.bfloat16)), io.BytesIO()
    ampkit.save([weight, weight, ampkit.ones(0, 2).shape, weight.device], file)
    file.seek(0)
    loaded, tied, shape, device = ampkit.load(file, map_location="cpu")
    assert loaded is tied and isinstance(loaded, ampkit.nn.Parameter) and loaded.requires_grad
    assert (bits(loaded), loaded.dtype, loaded.device.type) == (bits(weight), weight.dtype, "cpu")
    assert (shape, device) == ((0, 2), weight.device)


def test_other_objects_load_only_on_request(tmp_path):
    ampkit.save(ampkit.nn.ReLU(), tmp_path / "module.pt")
    with pytest.raises(pickle.UnpicklingError, match=r"ReLU.*weights_only=False"):
        ampkit.load(tmp_path / "module.pt")
    assert isinstance(ampkit.load(tmp_path / "module.pt", weights_only=False), ampkit.nn.ReLU)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    ampkit.save(1, tmp_path / "run.pt")
    with pytest.raises(TypeError):
        ampkit.save([2, (n for n in ())], tmp_path / "run.pt")
    assert [ampkit.load(path) for path in tmp_path.iterdir()] == [1]


def test_a_file_of_pytorchs_is_told_apart(tmp_path):
    torch.save(torch.ones(1), tmp_path / "theirs.pt")
    with pytest.raises(ValueError, match="safetensors"):
        ampkit.load(tmp_path / "theirs.pt")
