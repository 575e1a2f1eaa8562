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
IN_SECOND_HALF = 2  # of the first batch, as seed 0 shuffles it
FLAGS = ["--layers", 2, "--width", 4, "--batch-size", 4, "--epochs", 50]


def write_images(folder):
    """One pixel of one image is white. Normalised, it is 32, and all others are near 0."""
    images = np.zeros((4, SIDE * SIDE), np.uint8)
    images[IN_SECOND_HALF, 0] = 255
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
    write_images(tmp_path)
    train = [PROGRAM, "train", *FLAGS, "--data", tmp_path, "--init", tmp_path / "init"]
    result = mpirun("-n", 2, *train, "--precision", precision, "--report", tmp_path / "report.json")

    assert result.returncode == (precision == "fp16"), result.stderr
    assert "rank 1" in result.stderr and 'linear in module "0" overflowed' in result.stderr
    (run,) = json.loads((tmp_path / "report.json").read_text())
    assert run["name"] == f"{precision}, rank 1"
    assert (run["findings"][0]["kind"], run["findings"][0]["step"]) == ("forward_overflow", 1)
