"""Under mpirun, the program names a cause that only another rank can see."""

import json
import struct

import ampkit
import numpy as np
import pytest
from launcher import mpirun, needs_mpi
from support import PROGRAM

pytestmark = needs_mpi

SIDE = 16
FLAGS = ["--data", ".", "--layers", 2, "--width", 4, "--batch-size", 4, "--epochs", 50]


def write_images(folder, lit):
    """The first `lit` pixels are white. Normalised, half of them are 1, and a single one is 16."""
    folder.mkdir()
    images = np.zeros((4, SIDE * SIDE), np.uint8)
    images[:, :lit] = 255
    arrays = {"images-idx3": images.reshape(4, SIDE, SIDE), "labels-idx1": np.uint8([0, 1, 0, 1])}
    for name in ("train", "t10k"):
        for kind, array in arrays.items():
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            (folder / f"{name}-{kind}-ubyte").write_bytes(header + array.tobytes())


@pytest.mark.parametrize(("precision", "weight"), [("fp16", 1e4), ("bf16", 1e38)])
def test_an_overflow_on_the_second_rank(tmp_path, precision, weight):
    first = ampkit.zeros(4, SIDE * SIDE)
    first[0, 0].fill_(weight)
    weights = {"0.weight": first, "0.bias": ampkit.zeros(4)}
    weights |= {"2.weight": ampkit.zeros(2, 4), "2.bias": ampkit.zeros(2)}
    ampkit.safetensors.save_file(weights, tmp_path / "init")
    write_images(tmp_path / "a", SIDE * SIDE // 2)
    write_images(tmp_path / "b", 1)
    train = [PROGRAM, "train", *FLAGS, "--init", "../init", "--precision", precision]
    train += ["--report", tmp_path / "report.json"]
    a, b = (["-n", 1, "-wdir", tmp_path / name, *train] for name in "ab")
    result = mpirun(*a, ":", *b)

    assert result.returncode == (precision == "fp16"), result.stderr
    assert "rank 1" in result.stderr and 'linear in module "0" overflowed' in result.stderr
    (run,) = json.loads((tmp_path / "report.json").read_text())
    assert run["name"] == f"{precision}, rank 1"
    assert (run["findings"][0]["kind"], run["findings"][0]["step"]) == ("forward_overflow", 1)
