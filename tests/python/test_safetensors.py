"""Safetensors files, both ways against the safetensors package."""

import json
import struct

import ampkit
import pytest
import safetensors.torch
import torch
from ampkit.safetensors import load_file, safe_open, save_file
from support import dtype_name, values

DTYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.bool]
METADATA = {"format": "pt", 'naïve "key"': "two\nlines", "": ""}


def samples():
    generator = torch.Generator().manual_seed(0)
    tensors = {"ünï/cödé ☃": torch.tensor([-0.0, float("nan"), float("-inf"), 1e-45])}
    for dtype in DTYPES:
        for shape in [(), (0,), (3, 0, 2), (5,), (2, 3, 1, 3)]:
            tensors[f"{dtype} {shape}"] = (
                (9 * torch.randn(shape, generator=generator)).long().to(dtype)
            )
    return tensors


def assert_same(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, tensor in expected.items():
        assert dtype_name(actual[name].dtype) == dtype_name(tensor.dtype)
        assert tuple(actual[name].shape) == tuple(tensor.shape)
        assert values(actual[name]).tobytes() == values(tensor).tobytes()


def ours(tensors):
    return {name: ampkit.from_dlpack(tensor) for name, tensor in tensors.items()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "wéights.safetensors"


@pytest.mark.parametrize("metadata", [None, METADATA])
@pytest.mark.parametrize("tensors", [samples(), {}], ids=["samples", "empty"])
def test_each_reads_what_the_other_wrote(path, tensors, metadata):
    safetensors.torch.save_file(tensors, path, metadata)
    assert_same(load_file(path), tensors)
    with safe_open(path) as file:
        assert (file.keys(), file.metadata()) == (sorted(tensors), metadata)

    save_file(ours(tensors), path, metadata)
    assert_same(safetensors.torch.load_file(path), tensors)
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata() == metadata


def test_bytes_do_not_depend_on_order_and_are_aligned(path):
    tensors = ours(samples())
    save_file(tensors, path, METADATA)
    first = path.read_bytes()
    save_file(dict(reversed(tensors.items())), path, dict(reversed(METADATA.items())))
    assert path.read_bytes() == first
    (length,) = struct.unpack_from("<Q", first)
    header = json.loads(first[8 : 8 + length])
    for name, tensor in samples().items():
        assert (8 + length + header[name]["data_offsets"][0]) % tensor.element_size() == 0


@pytest.mark.parametrize("spaces", range(8))
def test_a_header_may_have_any_length(path, spaces):
    written = safetensors.torch.save(samples())
    (length,) = struct.unpack_from("<Q", written)
    header = written[8 : 8 + length] + b" " * spaces
    path.write_bytes(struct.pack("<Q", len(header)) + header + written[8 + length :])
    assert_same(load_file(path, device="cuda"), samples())


def test_tied_and_strided_tensors_are_written_in_full(path):
    weight = torch.arange(6.0).reshape(2, 3)
    tensors = {"embedding": weight, "head": weight, "turned": weight.T, "column": weight[:, 1]}
    save_file(ours(tensors), path)
    assert_same(safetensors.torch.load_file(path), tensors)


def test_a_dtype_that_ampkit_lacks_fails_only_for_that_tensor(path):
    safetensors.torch.save_file({"ok": torch.ones(2), "pairs": torch.ones(3).cfloat()}, path)
    with safe_open(path) as file:
        assert file.get_tensor("ok").tolist() == [1, 1]
        with pytest.raises(RuntimeError, match='"pairs" is of dtype C64'):
            file.get_tensor("pairs")
    with pytest.raises(ValueError, match="closed"):
        file.keys()


def test_a_sharded_folder_loads_through_its_index(tmp_path):
    from huggingface_hub import save_torch_state_dict

    tensors = {f"layer.{i}": torch.full((100,), float(i)) for i in range(5)}
    save_torch_state_dict(tensors, tmp_path, max_shard_size=900)
    shards = sorted(tmp_path.glob("*.safetensors"))
    assert len(shards) == 3
    assert_same(load_file(tmp_path), tensors)
    shards[1].unlink()
    with pytest.raises(OSError, match=f"{shards[1].name} is missing"):
        load_file(tmp_path / "model.safetensors.index.json")


def test_errors_are_pythons(path):
    with pytest.raises(FileNotFoundError):
        load_file(path)
    with pytest.raises(OSError, match="cannot be written"):
        save_file({}, path / "inside")
    with pytest.raises(ValueError, match="metadata must be a string"):
        save_file({}, path, {"step": 1})
    with pytest.raises(ValueError, match="a name must be a string"):
        save_file({"a\0b": ampkit.ones(1)}, path)
    with pytest.raises(TypeError, match=r"ampkit\.Tensor"):
        save_file({"a": torch.ones(1)}, path)
    path.write_bytes(safetensors.torch.save(samples())[:-1])
    with pytest.raises(ValueError, match=f"{path.name}: truncated"):
        load_file(path)


def test_a_checksum_is_verified_by_every_reader_and_renewed_by_the_writer(path):
    ampkit.training_state.save(path, ampkit.nn.Linear(2, 2))
    with safe_open(path) as file:
        metadata = file.metadata()
    save_file({"edited": ampkit.ones(2)}, path, metadata)
    assert load_file(path)["edited"].tolist() == [1, 1]
    path.write_bytes(path.read_bytes()[:-1] + b"\0")
    for read in (lambda: load_file(path), lambda: safe_open(path).get_tensor("edited")):
        with pytest.raises(ValueError, match="do not match its checksum"):
            read()
