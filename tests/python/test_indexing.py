"""What Python adds to the ops: slices, pieces, operators and hashing."""

import itertools

import ampkit
import pytest
import torch

both = pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])


def test_slices_are_pythons():
    x, bounds = ampkit.arange(5), [None, -9, -2, 0, 1, 5, 9]
    for part in itertools.starmap(slice, itertools.product(bounds, bounds, [None, 2, 3, 7])):
        assert x[part].tolist() == list(range(5))[part]


@both
def test_a_slice_with_a_step_is_a_view(t):
    x = t.zeros(5)
    x[::2] = 1
    assert x.tolist() == [1, 0, 1, 0, 1]
    with pytest.raises(ValueError, match="step"):
        x[::-1]


@both
@pytest.mark.parametrize("index", [3, -4])
def test_a_tensor_index_out_of_range_is_named(t, index):
    with pytest.raises(IndexError, match=f"index {index} "):
        t.ones(3, 2)[t.tensor([0, index])]


@both
def test_assignment_through_masks_and_indices(t):
    x = t.tensor([[1.0, 2], [3, 4]])
    x[x < 3] = 0.0
    x[range(2), t.tensor([1, 0])] = t.tensor([8.0, 9])
    assert x.tolist() == [[0, 8], [9, 4]]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_index_is_checked_in_its_own_dimension(device):
    """Flattened, each of these would name an element of the next row."""
    x, three = ampkit.ones(2, 3, device=device), ampkit.tensor([[3]], device=device)
    for use in (lambda: x.gather(1, three), lambda: x[0, three], lambda: x[[0], three]):
        with pytest.raises(IndexError, match="index 3 "):
            use()
    with pytest.raises(IndexError, match="index 3 "):
        x[[0, 0], [1, 3]] = 5
    assert x.sum().item() == 6


def test_picking_and_sampling_in_a_graph_follow_each_calls_values():
    def sample(logits, rows):
        logits = logits[rows]
        logits[logits < logits.topk(2).values[:, [-1]]] = -ampkit.inf
        return logits.gather(1, logits.softmax(-1).multinomial(3, True)).sin()

    compiled = ampkit.compile(sample, fullgraph=True)
    for seed in range(3):
        logits, rows, results = ampkit.randn(4, 9), ampkit.randint(4, (5,)), []
        for function in (sample, compiled):
            ampkit.manual_seed(seed)
            results.append(function(logits, rows).tolist())
        assert results[0] == results[1]
    with pytest.raises(IndexError, match="index 4 "):
        compiled(logits, ampkit.full((5,), 4))


@both
def test_a_padding_row_is_zero_and_stays_so(t):
    layer = t.nn.Embedding(3, 2, padding_idx=-1)
    layer(t.tensor([2, 0, 2])).sum().backward()
    assert (layer.padding_idx, layer.weight[2].tolist()) == (2, [0, 0])
    assert layer.weight.grad.tolist() == [[1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize("cut", ["split", "chunk"])
def test_pieces_have_pytorchs_sizes(cut):
    for length, n in itertools.product(range(8), range(1, 9)):
        ours, theirs = (getattr(t.arange(length), cut)(n) for t in (ampkit, torch))
        assert [part.tolist() for part in ours] == [part.tolist() for part in theirs]


@both
def test_senseless_pieces_are_refused(t):
    for cut in (lambda x: x.split(0), lambda x: x.split([1, 1]), lambda x: x.chunk(0)):
        with pytest.raises(RuntimeError):
            cut(t.ones(3))
    with pytest.raises(TypeError):
        t.cat(t.ones(2, 2))


@both
def test_tensors_compare_by_value_and_hash_by_identity(t):
    a, b = t.ones(2), t.nn.Parameter(t.ones(2))
    assert (a == b).tolist() == [True, True]
    assert {a: "a", b: "b"}[b] == "b"
    assert (a == "a", a != "a") == (False, True)
    with pytest.raises(RuntimeError):
        bool(a == b)


def test_logical_operators_take_only_masks():
    with pytest.raises(TypeError, match="bool"):
        ampkit.arange(3) & ampkit.arange(3)


def test_an_embedding_starts_from_a_standard_normal():
    ampkit.manual_seed(0)
    layer = ampkit.nn.Embedding(100, 64)
    assert (layer.weight**2).mean().item() == pytest.approx(1, abs=0.1)
    assert layer(ampkit.tensor([[7]])).tolist() == [[layer.weight[7].tolist()]]


def test_a_bool_tensor_is_not_taken_for_a_position():
    with pytest.raises(NotImplementedError, match="index must be"):
        ampkit.ones(3)[ampkit.tensor(True)]
