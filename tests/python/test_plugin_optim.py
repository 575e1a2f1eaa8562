"""ampkit.torch.optim.AdamW, beside PyTorch's."""

import copy
import io

import pytest
import torch
from ampkit.torch.optim import AdamW
from support import ROUNDOFF

WIDTHS = pytest.mark.parametrize("state_bits", [32, 8])
LR, STEPS = 0.01, 6


def parameters(dtype=torch.float32):
    torch.manual_seed(0)
    tensors = [
        torch.randn(300),
        torch.randn(()),
        torch.randn(0, 3),
        torch.randn(7, 40).t(),
        torch.randn(4, 5, 3, 3).to(memory_format=torch.channels_last),
    ]
    return [torch.nn.Parameter(each.to(dtype)) for each in tensors]


def in_groups(weights):
    second = {"betas": (0.8, 0.9), "weight_decay": 0.5, "eps": 1e-3, "maximize": True}
    return [{"params": weights[:2]}, {"params": weights[2:], **second}]


def loss_at(weights, step):
    """Its gradients do not depend on the weights. The first has none in odd steps."""
    seeded = torch.Generator().manual_seed(step)
    return sum((w * torch.randn(w.shape, generator=seeded)).sum() for w in weights[step % 2 :])


def run(weights, optimizer, steps=range(STEPS)):
    for step in steps:
        optimizer.zero_grad()
        loss_at(weights, step).backward()
        optimizer.step()
    return weights


def assert_close(ours, theirs, state_bits):
    # Each step rounds a weight of up to 4 twice. A code is within 1/127 of an update of about LR.
    tolerance = STEPS * (16 * ROUNDOFF["float32"] + (2 * LR / 127 if state_bits == 8 else 0))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance)


@WIDTHS
@pytest.mark.parametrize("unscale_first", [False, True])
def test_it_follows_pytorch_under_a_scaler_a_scheduler_and_clipping(state_bits, unscale_first):
    def train(make, clips_itself):
        weights = parameters()
        optimizer, scaler = make(in_groups(weights)), torch.amp.GradScaler("cpu")
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, LR, total_steps=STEPS + 1)
        for step in range(STEPS):
            optimizer.zero_grad()
            scaler.scale(loss_at(weights, step) * (torch.inf if step == 2 else 1)).backward()
            if unscale_first or not clips_itself:
                scaler.unscale_(optimizer)
            if not clips_itself:
                torch.nn.utils.clip_grad_norm_(weights, 3)
            scaler.step(optimizer)
            scaler.update()
            scheduler.step()
        counts = [optimizer.state[each]["step"].item() for each in weights]
        return weights, [each.grad for each in weights[1:]], (scaler.get_scale(), counts)

    ours = train(lambda groups: AdamW(groups, state_bits=state_bits, max_grad_norm=3), True)
    theirs = train(torch.optim.AdamW, False)
    assert_close(ours[0], theirs[0], state_bits)
    torch.testing.assert_close(ours[1], theirs[1])
    assert ours[2] == theirs[2]


@WIDTHS
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_clipping_works_at_a_scale_whose_square_overflows(state_bits, dtype):
    """With no float16 to hold it down, a scaler gets there in a long run."""
    weight = torch.nn.Parameter(torch.zeros(256, dtype=dtype))
    optimizer = AdamW([weight], lr=1, state_bits=state_bits, max_grad_norm=4)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**100)
    scaler.scale(weight.sum()).backward()
    scaler.step(optimizer)
    torch.testing.assert_close(weight.grad, torch.full_like(weight, 0.25))
    torch.testing.assert_close(weight.detach(), torch.full_like(weight, -1))


@WIDTHS
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_a_saved_state_resumes_bit_for_bit(state_bits, dtype):
    weights, file = parameters(dtype), io.BytesIO()
    optimizer = AdamW(in_groups(weights), LR, state_bits=state_bits, rounding_seed=5)
    run(weights, optimizer)
    torch.save(optimizer.state_dict(), file)
    file.seek(0)
    others = [copy.deepcopy((weights, optimizer))]
    for saved in (torch.load(file, weights_only=True), optimizer.state_dict()):
        copies = copy.deepcopy(weights)
        others.append((copies, AdamW(in_groups(copies), state_bits=state_bits)))
        others[-1][1].load_state_dict(saved)
    run(weights, optimizer)
    for other in others:
        torch.testing.assert_close(run(*other), weights, rtol=0, atol=0)


def test_32_bit_states_pass_to_and_from_pytorch_and_8_bit_ones_are_refused():
    expected, weights = parameters(), parameters()
    run(expected, torch.optim.AdamW(expected, LR))
    saved = torch.optim.AdamW(weights, LR).state_dict()
    for first, make in [(0, torch.optim.AdamW), (2, AdamW), (4, torch.optim.AdamW)]:
        optimizer = make(weights)
        optimizer.load_state_dict(saved)
        run(weights, optimizer, [first, first + 1])
        saved = optimizer.state_dict()
    assert_close(weights, expected, 32)
    with pytest.raises(ValueError, match="has 32-bit moments"):
        AdamW(weights, state_bits=8).load_state_dict(saved)


def test_rare_rows_of_an_embedding_learn_as_in_32_bits():
    """Zipf's law over rows of 8, so that a block has frequent, rare and unused ones."""

    def train(make):
        torch.manual_seed(0)
        table, wanted = torch.nn.Embedding(512, 8), torch.randn(512, 8)
        start, optimizer = table.weight.detach().clone(), make(table.parameters())
        odds = (1 / torch.arange(1, 513) ** 1.5)[torch.randperm(512)]
        for rows in torch.multinomial(odds, 300 * 16, replacement=True).view(300, 16):
            optimizer.zero_grad()
            (table(rows) - wanted[rows]).pow(2).mean().backward()
            optimizer.step()
        return table.weight.detach() - start

    ours = train(lambda weights: AdamW(weights, LR, weight_decay=0, state_bits=8))
    theirs = train(lambda weights: torch.optim.AdamW(weights, LR, weight_decay=0))
    assert (theirs == 0).any() and torch.equal(ours == 0, theirs == 0)
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


@WIDTHS
def test_bfloat16_parameters_keep_small_updates_in_few_bytes(state_bits):
    weight = torch.nn.Parameter(torch.ones(4096, dtype=torch.bfloat16))
    optimizer = AdamW([weight], 1e-4, weight_decay=0, state_bits=state_bits)
    weight.grad = torch.ones_like(weight)
    for _ in range(100):
        optimizer.step()
    assert weight.double().mean().item() == pytest.approx(0.99, abs=5e-4)  # five deviations
    held = sum(each.nbytes for name, each in optimizer.state[weight].items() if name != "step")
    assert held / weight.numel() == {32: 8, 8: 2.125}[state_bits]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_weights_may_be_at_any_address_as_those_of_a_mapped_file_are(dtype):
    results = []
    for offset in (0, 1):
        mapped = torch.frombuffer(bytearray(4000), dtype=dtype, offset=offset, count=700)
        weights = [torch.nn.Parameter(mapped.fill_(1))]
        run(weights, AdamW(weights, LR, state_bits=8), [0, 2])
        results.append(mapped)
    assert torch.equal(*results) and not results[0].eq(1).all()


def test_a_step_moves_version_counters_and_runs_its_closure():
    weight = torch.nn.Parameter(torch.ones(3))
    loss = (weight * weight).sum()
    assert AdamW([weight]).step(lambda: (weight.sum().backward(), 7)[1]) == 7
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("amsgrad", [False, True])
def test_pytorch_steps_what_the_kernel_does_not_take(amsgrad):
    ours, theirs = (parameters() + parameters(torch.float64) for _ in range(2))
    reference = torch.optim.AdamW(theirs, LR, amsgrad=amsgrad)
    reference.register_step_pre_hook(lambda *_: torch.nn.utils.clip_grad_norm_(theirs, 3) and None)
    run(ours, AdamW(ours, LR, amsgrad=amsgrad, max_grad_norm=3))
    assert_close(ours, run(theirs, reference), 32)


def test_invalid_calls_name_their_cause_and_change_nothing():
    weights = parameters() + parameters(torch.float64)
    with pytest.raises(ValueError, match="32 or 8"):
        AdamW(weights, state_bits=4)
    with pytest.raises(NotImplementedError, match="amsgrad"):
        AdamW(weights, amsgrad=True, state_bits=8)
    with pytest.raises(NotImplementedError, match="float64"):
        run(weights, AdamW(weights, state_bits=8))
    with pytest.raises(ValueError, match="one max_grad_norm"):
        run(weights, AdamW([{"params": weights[0], "max_grad_norm": 1}, {"params": weights[1]}]))
    assert torch.equal(weights[0], parameters()[0])
    optimizer = AdamW(weights[:1], state_bits=8)
    run(weights, optimizer, [0])
    optimizer.state[weights[0]]["block_scales"] = torch.zeros(1, 4)
    with pytest.raises(ValueError, match="block_scales"):
        optimizer.step()
    weights[0].grad = weights[0].grad.to_sparse()
    with pytest.raises(RuntimeError, match="sparse"):
        optimizer.step()


def test_the_trainer_of_transformers_resumes_bit_for_bit(tmp_path):
    import transformers

    def train(**options):
        torch.manual_seed(0)
        config = transformers.GPT2Config(vocab_size=32, n_embd=16, n_layer=1, n_head=2)
        rows = [{"input_ids": row, "labels": row} for row in torch.randint(32, (8, 8))]
        trainer = transformers.Trainer(
            transformers.GPT2LMHeadModel(config).bfloat16(),
            transformers.TrainingArguments(
                tmp_path, per_device_train_batch_size=2, max_steps=4, save_steps=2, use_cpu=True
            ),
            train_dataset=rows,
            optimizer_cls_and_kwargs=(AdamW, {"lr": LR, "state_bits": 8}),
        )
        trainer.train(**options)
        assert all("block_scales" in each for each in trainer.optimizer.state.values())
        return trainer.model.state_dict()

    whole = train()
    resumed = train(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
