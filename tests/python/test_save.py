"""ampkit.save and ampkit.load."""

import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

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


def test_links_and_permissions_are_kept(tmp_path):
    link, target = tmp_path / "latest.pt", tmp_path / "run.pt"
    link.symlink_to(target.name)
    ampkit.save(1, link)
    target.chmod(0o600)
    ampkit.save(ampkit.ones(300, 300), link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert ampkit.load(target).sum().item() == 90000


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        ampkit.save(1, tmp_path / "pipe")
    with pytest.raises(FileNotFoundError):
        ampkit.save(1, tmp_path / "absent" / "run.pt")
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]


def test_a_file_of_the_first_release_opens():
    loaded = ampkit.load(Path(__file__).parents[1] / "io/saved-by-0.1.0.pt")
    weights = loaded.pop("weights")
    assert loaded == {"shape": (1, 2), "device": ampkit.device("cpu"), "dtype": ampkit.float16}
    assert weights["w"] is weights["tied"] and isinstance(weights["w"], ampkit.nn.Parameter)
    assert (weights["w"].tolist(), weights["w"].dtype) == ([[1, 2]], ampkit.bfloat16)
    assert (weights["count"].tolist(), weights["mask"].tolist()) == ([2**53 + 1], [True, False])


def test_plain_pickles_of_the_first_release_open_before_ampkit_is_imported():
    script = """if True:
        import pickle, sys
        loaded = pickle.load(open(sys.argv[1], "rb"))
        names = b"_composed\\nsquare", b"_reductions\\nExtreme", b"_tensor\\nTensor.mm"
        square, extreme, mm = (pickle.loads(b"\\x80\\x04campkit.%s\\n." % name) for name in names)
        import ampkit
        assert loaded["weights"]["w"].tolist() == [[1, 2]] and loaded["dtype"] is ampkit.float16
        assert (square, mm, extreme) == (ampkit.square, ampkit.mm, type(ampkit.ones(1).max(0)))
    """
    file = Path(__file__).parents[1] / "io/saved-by-0.1.0.pt"
    subprocess.run([sys.executable, "-c", script, file], check=True)
