"""Memory shared with NumPy and PyTorch."""

import ctypes
import gc
import sys
import weakref

import ampkit
import ml_dtypes
import numpy as np
import pytest
import torch

DTYPES = ["float32", "bfloat16", "float16", "float64", "int64", "bool"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_pytorch_shares_both_ways(dtype):
    theirs = torch.zeros(4, 6, dtype=getattr(torch, dtype))[1:, ::2].t()
    ours = ampkit.from_dlpack(theirs)
    assert (ours.dtype, ours.stride()) == (getattr(ampkit, dtype), theirs.stride())
    ours[2, 1] = 1
    assert theirs[2, 1] == 1 and theirs.sum() == 1
    assert torch.from_dlpack(ours).data_ptr() == theirs.data_ptr()


def test_numpy_shares_both_ways_with_any_strides():
    array = np.arange(12.0).reshape(3, 4)[::-1, ::2]
    tensor = ampkit.from_numpy(array)
    assert (tensor @ tensor.t()).tolist() == (array @ array.T).tolist()
    tensor.mul_(2)
    assert array[0, 1] == 20
    for back in (tensor.numpy(), np.asarray(tensor)):
        assert np.shares_memory(back, array) and back.tolist() == array.tolist()
    assert ampkit.from_numpy(np.zeros((0, 3))).numpy().shape == (0, 3)


class Managed(ctypes.Structure):
    """The start of DLManagedTensorVersioned."""

    _fields_ = [
        ("version", ctypes.c_uint32 * 2),
        ("context_and_deleter", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
    ]


READ_ONLY, IS_COPIED, IS_PADDED = 1, 2, 4


def exported(tensor, **options):
    capsule = tensor.__dlpack__(max_version=(1, 1), **options)
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_of = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    managed = Managed.from_address(pointer_of(capsule, b"dltensor_versioned"))
    managed.capsule = capsule
    return managed


@pytest.mark.parametrize("part", [np.s_[::-1], np.s_[:, ::-2], np.s_[::-1, ::-1]])
def test_negative_strides_are_exported_as_a_read_only_copy(part):
    array = np.arange(12.0).reshape(3, 4)[part]
    tensor = ampkit.from_numpy(array)
    assert torch.from_dlpack(tensor).tolist() == array.tolist()
    assert torch.from_dlpack(tensor.__dlpack__()).tolist() == array.tolist()
    back = np.from_dlpack(tensor)
    assert back.tolist() == array.tolist() and not back.flags.writeable
    assert exported(tensor).flags == IS_COPIED | READ_ONLY
    assert exported(tensor, copy=True).flags == IS_COPIED
    for library in (np, torch):
        with pytest.raises(BufferError, match="negative stride"):
            library.from_dlpack(tensor, copy=False)


def test_a_negative_stride_that_is_never_taken_needs_no_copy():
    array = np.arange(12.0).reshape(3, 4)
    tensor = ampkit.from_numpy(array[::-1])
    torch.from_dlpack(tensor[1:2], copy=False).zero_()
    assert not array[1].any()
    assert torch.from_dlpack(tensor[:, :0], copy=False).shape == (3, 0)
    assert exported(tensor[:, :0]).data is None


@pytest.mark.parametrize("copy", [None, False, True])
def test_a_copy_is_flagged_as_one(copy):
    tensor = ampkit.ones(3)
    assert exported(tensor, copy=copy).flags == (IS_COPIED if copy else 0)
    np.from_dlpack(tensor, copy=copy)[0] = 5
    torch.from_dlpack(tensor, copy=copy)[1] = 5
    assert tensor.tolist() == ([1, 1, 1] if copy else [5, 5, 1])


def test_a_device_s_tensor_is_copied_to_the_cpu_on_request():
    tensor = ampkit.ones(2, device="cuda")
    assert np.from_dlpack(tensor, device="cpu").tolist() == [1, 1]
    assert exported(tensor, dl_device=(1, 0)).flags == IS_COPIED
    with pytest.raises(BufferError, match="copy=False"):
        np.from_dlpack(tensor, device="cpu", copy=False)


def test_the_version_is_the_first_that_has_the_dtype():
    for name in [*DTYPES, "float8_e4m3fn", "float8_e5m2fnuz", "float8_e8m0fnu", "float4_e2m1fn_x2"]:
        tensor = ampkit.from_dlpack(torch.empty(2, dtype=getattr(torch, name)))
        managed = exported(tensor)
        assert tuple(managed.version) == ((1, 0) if name in DTYPES else (1, 1))
    managed.flags |= IS_PADDED
    with pytest.raises(RuntimeError, match="padded to bytes"):
        ampkit.from_dlpack(managed.capsule)


@pytest.mark.parametrize("stream", [-1, 0, 1, "default"])
def test_cpu_memory_takes_no_stream(stream):
    with pytest.raises(ValueError, match="stream must be None"):
        ampkit.ones(1).__dlpack__(stream=stream)


def test_capsules_from_before_dlpack_1_work_once():
    capsule = torch.utils.dlpack.to_dlpack(torch.ones(2))
    tensor = ampkit.from_dlpack(capsule)
    assert torch.from_dlpack(tensor.__dlpack__()).tolist() == [1, 1]
    with pytest.raises(TypeError, match="has not been used"):
        ampkit.from_dlpack(capsule)


def test_memory_lives_as_long_as_anyone_needs_it():
    array = np.ones(3)
    alive = weakref.ref(array)
    borrower = torch.from_dlpack(ampkit.from_numpy(array))
    del array
    assert alive() is not None and borrower.tolist() == [1, 1, 1]
    del borrower
    assert alive() is None


def test_a_capsule_that_is_never_used_frees_its_memory():
    gc.collect()
    before = ampkit.cpu.memory_allocated()
    ampkit.ones(1000).__dlpack__(max_version=(1, 0))
    with pytest.raises((RuntimeError, BufferError), match="dtype"):
        np.from_dlpack(ampkit.ones(1000, dtype=ampkit.bfloat16))
    assert ampkit.cpu.memory_allocated() == before


def test_read_only_memory_stays_so():
    array = np.ones(2, np.float32)
    array.flags.writeable = False
    tensor = ampkit.from_numpy(array)
    assert not tensor.numpy().flags.writeable
    with pytest.raises(RuntimeError, match="read-only"):
        tensor.add_(1)
    with pytest.raises(ValueError, match="read-only"):
        ampkit.optim.SGD([tensor.requires_grad_()])


def test_two_borrowings_of_one_array_may_overlap():
    array = np.arange(100000.0)
    ampkit.from_numpy(array[1:]).add_(ampkit.from_numpy(array[:-1]))
    assert (array[1:] == 2 * np.arange(1, 100000) - 1).all()


@pytest.mark.parametrize("keep_the_array", [True, False])
def test_autocast_sees_a_weight_changed_through_numpy(keep_the_array):
    weight, x = ampkit.ones(1, 1, requires_grad=True), ampkit.ones(1, 1)
    with ampkit.autocast("cpu"):
        assert (x @ weight).item() == 1
        for value in (2, 3):
            array = weight.detach().numpy()
            array[0, 0] = value
            if not keep_the_array:
                del array
            assert (x @ weight).item() == value


def test_looking_at_a_saved_tensor_does_not_spoil_backward():
    x = ampkit.ones(2, requires_grad=True)
    y = x.relu()
    y.detach().numpy()
    y.sum().backward()
    assert x.grad.tolist() == [1, 1]


def test_bfloat16_needs_ml_dtypes(monkeypatch):
    tensor = ampkit.tensor([1.5], dtype=ampkit.bfloat16)
    assert tensor.numpy().dtype == ml_dtypes.bfloat16
    assert ampkit.tensor(tensor.numpy()).dtype is ampkit.bfloat16
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="install ml_dtypes"):
        tensor.numpy()


def test_what_cannot_be_shared_is_refused():
    misaligned = np.frombuffer(bytearray(9), np.float32, 2, offset=1)
    for error, text, call in [
        (RuntimeError, "no uint64", lambda: ampkit.from_numpy(np.ones(1, np.uint64))),
        (RuntimeError, "not 9", lambda: ampkit.from_numpy(np.ones([1] * 9))),
        (ValueError, "aligned", lambda: ampkit.from_numpy(misaligned)),
        (TypeError, "__dlpack__", lambda: ampkit.from_dlpack([1])),
        (RuntimeError, "detach", lambda: ampkit.ones(1, requires_grad=True).numpy()),
        (TypeError, "cuda", lambda: ampkit.ones(1, device="cuda").numpy()),
        (BufferError, "cuda", lambda: ampkit.ones(1, device="cuda").__dlpack__()),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("dtype", [">f4", ">i2"])
def test_a_write_to_what_as_tensor_could_not_share_is_refused(dtype):
    tensor = ampkit.as_tensor(np.ones(2, dtype))
    assert tensor.tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="read-only"):
        tensor.add_(1)


def test_as_tensor_copies_the_types_of_ml_dtypes():
    array = np.ones(2, ml_dtypes.float8_e5m2)
    assert ampkit.as_tensor(array).dtype is ampkit.float8_e5m2


def test_as_tensor_sees_later_writes_or_refuses():
    for dtype in ("int32", "uint16", "uint64"):
        array = np.zeros(2, dtype)
        tensor = ampkit.as_tensor(array)
        array[1] = 7
        assert tensor.tolist() == [0, 7]
    with pytest.raises(ValueError, match="cannot be shared"):
        ampkit.as_tensor(np.frombuffer(bytearray(9), np.float32, 2, offset=1))


@pytest.mark.parametrize("part", [np.s_[:2], np.s_[::-2, 1:]])
def test_backward_refuses_an_input_that_numpy_has_changed(part):
    array, weight = np.ones((4, 3), np.float32), ampkit.ones(1, requires_grad=True)
    spoiled, sound = ((ampkit.from_numpy(array[part]) * weight).sum() for _ in range(2))
    array[2] = 5  # which is outside the part
    sound.backward()
    array[1, 1] = 5
    with pytest.raises(RuntimeError, match="changed in place"):
        spoiled.backward()


def test_backward_refuses_a_change_through_an_export_after_the_forward_pass():
    x, weight = ampkit.ones(3), ampkit.ones(1, requires_grad=True)
    spoiled, sound = ((x * weight).sum() for _ in range(2))
    assert x.numpy().sum() == 3
    sound.backward()
    x.numpy()[0] = 5
    later = (x * weight).sum()
    with pytest.raises(RuntimeError, match="changed in place"):
        spoiled.backward()
    later.backward()
    assert weight.grad.item() == 3 + 7
