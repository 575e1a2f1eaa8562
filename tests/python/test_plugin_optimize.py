"""ampkit.torch.optimize, on small random models."""

import copy
import inspect
import pickle
from functools import partial

import ampkit.torch
import peft
import pytest
import torch
import transformers
from ampkit.torch._optimize.memory import large_empty
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrize, prune
from transformers.models.llama import modeling_llama

VOCABULARY = 96
DECODER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "vocab_size": VOCABULARY,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "initializer_range": 0.1,
}
GROUPED = {**DECODER, "num_key_value_heads": 1, "head_dim": 16}
ROTARY = {"projections of one input, and RoPE", "gated MLP", "RMSNorm", "language model"}
ENCODER = {"projections of one input", "LayerNorm", "GELU", "dropout"}
# The automatic class, the configuration, and what must be replaced.
FAMILIES = {
    "llama": ("CausalLM", {**GROUPED, "tie_word_embeddings": True}, ROTARY),
    "qwen2": ("CausalLM", GROUPED, ROTARY),
    "qwen3": ("CausalLM", GROUPED, ROTARY),
    "mistral": ("CausalLM", GROUPED, ROTARY),
    "gemma": ("CausalLM", GROUPED, ROTARY),
    "olmo2": ("CausalLM", GROUPED, ROTARY),
    "phi3": ("CausalLM", GROUPED, {"RoPE", "gated MLP", "RMSNorm", "language model"}),
    "gpt2": ("CausalLM", DECODER, {"LayerNorm", "GELU", "dropout", "language model"}),
    "bert": ("MaskedLM", DECODER, {*ENCODER, "dropout with residual", "language model"}),
    "roberta": ("SequenceClassification", DECODER, {*ENCODER, "dropout with residual"}),
    "distilbert": ("SequenceClassification", {**DECODER, "hidden_dim": 48}, ENCODER),
    "vit": ("ImageClassification", {**DECODER, "image_size": 16, "patch_size": 4}, ENCODER),
}
# Two sides that each round a few dozen times to bfloat16, whose unit roundoff is 2^-8.
ROUNDINGS = 8 * 2**-8


@pytest.fixture(autouse=True)
def plugin_on():
    torch.manual_seed(0)
    with ampkit.torch.enable(force=True):
        ampkit.torch.report(reset=True)
        yield


def autocast(dtype=torch.bfloat16):
    return torch.autocast("cpu", dtype)


def build(family="llama", dropout=0.0):
    task, settings, _ = FAMILIES[family]
    config = transformers.AutoConfig.for_model(family, num_labels=VOCABULARY, **settings)
    for name, value in vars(config).items():
        if "drop" in name and isinstance(value, float):
            setattr(config, name, dropout)
    model = getattr(transformers, f"AutoModelFor{task}").from_config(config).train()
    for vector in (each for each in model.parameters() if each.ndim == 1):
        vector.data += 0.1 * torch.randn_like(vector)
    return model


def with_lora(model, **options):
    config = peft.LoraConfig(
        task_type="CAUSAL_LM", r=4, target_modules="all-linear", init_lora_weights=False, **options
    )
    return peft.get_peft_model(model, config)


def batch_for(family="llama", size=4):
    task = FAMILIES[family][0]
    tokens = torch.randint(3, VOCABULARY, (size, 24))
    if task.endswith("LM"):
        return {"input_ids": tokens, "labels": tokens.masked_fill(tokens % 4 == 0, -100)}
    inputs = {"pixel_values": torch.randn(size, 3, 16, 16)} if family == "vit" else {}
    return {**(inputs or {"input_ids": tokens}), "labels": tokens[:, 0]}


def optimized(model, **options):
    return ampkit.torch.optimize(copy.deepcopy(model), **options)


def gradient(model, loss, **options):
    trained = [each for each in model.parameters() if each.requires_grad]
    return torch.cat([g.flatten() for g in torch.autograd.grad(loss, trained, **options)])


def step(model, batch, dtype=torch.bfloat16):
    """The output and the whole gradient."""
    model.zero_grad()
    with torch.autocast("cpu", dtype, enabled=dtype is not None):
        output = model(**batch)
    output.loss.backward()
    return output, torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])


def distance(actual, expected):
    return ((actual.double() - expected.double()).norm() / expected.double().norm()).item()


def assert_alike(actual, expected, tolerance=ROUNDINGS):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert distance(actual, expected) <= tolerance


def assert_as_accurate_as_autocast(model, batch):
    ours = optimized(model)
    output, grad = step(ours, batch)
    report = ampkit.torch.report()
    ampkit.torch.disable()
    _, exact = step(model, batch, None)
    stock_output, stock = step(model, batch)
    assert distance(grad, exact) <= 1.1 * distance(stock, exact)
    assert_alike(output.loss, stock_output.loss)
    assert_alike(output.logits, stock_output.logits)
    return report


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_fused_and_as_accurate_as_autocast(family):
    report = assert_as_accurate_as_autocast(build(family), batch_for(family, 64))
    kinds = FAMILIES[family][2]
    assert kinds <= set(report.replaced)
    assert ("output layer with its loss" in report.taken) == ("language model" in kinds)
    assert not [entry for entry in report.left if entry[0] in {*kinds, "linear", "RoPE"}]


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_lora_is_fused_and_as_accurate_as_autocast(family):
    report = assert_as_accurate_as_autocast(with_lora(build(family), lora_alpha=2), batch_for())
    assert report.taken["LoRA"] == report.replaced["LoRA"] > 0


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_16_bit_weights_need_no_autocast(dtype):
    model, batch = build().to(dtype), batch_for()
    (output, grad), (expected, exact) = (step(m, batch, None) for m in (optimized(model), model))
    assert "output layer with its loss" in ampkit.torch.report().taken
    assert_alike(grad, exact)
    assert_alike(output.loss, expected.loss)
    assert_alike(output.past_key_values.layers[0].keys, expected.past_key_values.layers[0].keys)


@pytest.mark.parametrize("family", ["llama", "bert"])
def test_float32_and_a_disabled_plugin_give_the_original_bits(family):
    model, batch = build(family, dropout=0.1), batch_for(family)
    ours = optimized(model)
    for dtype in None, torch.bfloat16:
        grads = [(torch.manual_seed(1), step(m, batch, dtype)[1])[1] for m in (ours, model)]
        assert torch.equal(*grads)
        ampkit.torch.disable()


def test_it_changes_nothing_but_the_forwards_of_one_model():
    model, other = with_lora(build(dropout=0.1), lora_dropout=0.1), build()
    before = {name: (p, p.clone()) for name, p in model.named_parameters()}
    keys, state = list(model.state_dict()), torch.get_rng_state()
    signature, rope = inspect.signature(other.forward), modeling_llama.apply_rotary_pos_emb
    ampkit.torch.disable()
    with pytest.warns() if ampkit.torch._probes.faster_native_dtypes() else torch.no_grad():
        assert ampkit.torch.optimize(model) is model
    first = ampkit.torch.report()
    assert ampkit.torch.is_enabled()
    assert not first.taken
    assert not first.multiply_adds
    assert ampkit.torch.optimize(model) is model
    assert ampkit.torch.report() == first
    assert torch.equal(torch.get_rng_state(), state)
    assert list(model.state_dict()) == keys
    assert all(module.training for module in model.modules())
    for name, parameter in model.named_parameters():
        assert parameter is before[name][0]
        assert parameter.grad is None
        assert torch.equal(parameter, before[name][1])
    assert not any("forward" in vars(module) for module in other.modules())
    assert inspect.signature(ampkit.torch.optimize(other).forward) == signature
    assert modeling_llama.apply_rotary_pos_emb is rope


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("family", ["bert", "llama"])
def test_checkpointing_replays_dropout(family, reentrant):
    model, batch = build(family, dropout=0.3), batch_for(family)
    model = optimized(with_lora(model, lora_dropout=0.3) if family == "llama" else model)
    torch.manual_seed(1)
    _, expected = step(model, batch)
    assert distance(step(model, batch)[1], expected) > 0.1
    model.gradient_checkpointing_enable({"use_reentrant": reentrant})
    model.enable_input_require_grads()
    torch.manual_seed(1)
    assert torch.equal(step(model, batch)[1], expected)


def test_dropout_drops_its_share_and_the_same_in_backward():
    x = torch.ones(100, 100, requires_grad=True)
    with autocast():
        y = ampkit.torch.optimize(nn.Dropout(0.75))(x)
    y.sum().backward()
    assert y.unique().tolist() == [0, 4]
    assert abs(y.mean().item() - 1) < 5 * (3 / y.numel()) ** 0.5
    assert torch.equal(x.grad, y)


def test_little_is_saved_for_backward():
    def saved_bytes(model):
        weights, sizes = {p.data_ptr() for p in model.parameters()}, {}

        def note(tensor):
            if tensor.data_ptr() not in weights:
                sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor), autocast():
            model(**batch_for()).loss.backward()
        return sum(sizes.values())

    assert saved_bytes(optimized(build())) < 0.6 * saved_bytes(build())


# ---- Logits ----

READS = {
    "list": lambda logits: torch.tensor(logits.tolist()),
    "numpy": lambda logits: torch.from_numpy(logits.float().detach().numpy()),
    "data": lambda logits: logits.data,
    "slice": lambda logits: logits[:, :-1].contiguous(),
    "pickle": lambda logits: pickle.loads(pickle.dumps(logits)),
    "cat": lambda logits: torch.cat([logits, logits]),
    "in place": lambda logits: (logits.view(-1, VOCABULARY).mul_(2), logits + 0)[1],
    "copy": lambda logits: (logits.float(), logits.mul_(2))[0],
    "reshaped in place": lambda logits: logits.unsqueeze_(0) + 0,
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_logits_are_those_from_before_the_optimizers_step(read):
    model, batch = optimized(build()), batch_for()
    with autocast():
        expected = model(batch["input_ids"]).logits
    output, _ = step(model, batch)
    for parameter in model.parameters():
        parameter.data.zero_()
    assert torch.equal(read(output.logits), read(expected))


def through_logits(model, output):
    return gradient(model, 3 * output.loss + output.logits.float().square().mean())


def through_a_function(model, output):
    squares = torch.utils.checkpoint.checkpoint(torch.square, output.logits, use_reentrant=True)
    squares.sum().backward()
    return model.lm_head.weight.grad


def of_logits(model, output):
    return torch.autograd.grad(output.loss, output.logits)[0]


def retained(model, output):
    output.logits.retain_grad()
    output.loss.backward()
    return output.logits.grad


def of_embeddings_alone(model, output):
    output.loss.backward(retain_graph=True)
    return torch.autograd.grad(output.hidden_states[0].sum(), model.lm_head.weight)[0]


def twice(model, output):
    return gradient(model, 2 * output.loss, retain_graph=True) + gradient(model, output.loss)


def second_order(model, output):
    return gradient(model, gradient(model, output.loss, create_graph=True).square().sum())


def own_loss(model, output):
    rows = output.logits.flatten(0, 1)
    labels = torch.arange(len(rows)) % 7
    return gradient(model, F.cross_entropy(rows, labels, ignore_index=3, label_smoothing=0.25))


@pytest.mark.parametrize(
    "derive",
    [
        *(through_logits, through_a_function, of_logits, retained, of_embeddings_alone),
        *(twice, second_order, own_loss),
    ],
)
def test_other_derivatives_are_as_before(derive):
    model, batch = build(), batch_for()
    model.set_attn_implementation("eager")
    results = []
    for each in optimized(model), model:
        with autocast():
            output = each(**batch, output_hidden_states=True)
        results.append(derive(each, output))
    assert_alike(*results)


def test_a_large_tied_vocabulary_gets_one_dense_gradient():
    settings = {**GROUPED, "vocab_size": 1 << 18, "tie_word_embeddings": True}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**settings))
    tokens = torch.tensor([[0, 5, 5, 7]])
    for each in (ours := optimized(model)), model:
        step(each, {"input_ids": tokens, "labels": tokens})
    assert ampkit.torch.report().taken["embedding"] == 1
    assert_alike(ours.lm_head.weight.grad[:8], model.lm_head.weight.grad[:8])


def test_a_tied_head_on_detached_states_has_a_backward_of_its_own():
    model, batch = build(), batch_for()
    for each in (ours := optimized(model)), model:
        each.model.norm.register_forward_hook(lambda module, inputs, result: result.detach())
        with autocast():
            output = each(**batch, output_hidden_states=True)
        output.loss.backward()
        output.hidden_states[0].square().sum().backward()
    assert ampkit.torch.report().taken["embedding"] == 1
    assert_alike(ours.lm_head.weight.grad, model.lm_head.weight.grad)


def test_large_memory_is_reused_only_once_no_tensor_has_it():
    make = partial(large_empty, torch.Size([(8 << 20) + 3]), torch.float32)
    first = make().fill_(1)
    address, view = first.data_ptr(), first[:4]
    del first
    second = make().fill_(2)
    assert view.tolist() == [1] * 4
    del view
    assert make().data_ptr() == address != second.data_ptr()


def test_a_bad_label_is_an_index_error():
    batch = batch_for()
    batch["labels"][1, 5] = VOCABULARY
    with pytest.raises(IndexError):
        step(optimized(build()), batch)


# ---- Around the model ----


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_trainer_accumulates_and_evaluates_as_before(tmp_path, smoothing):
    batch = batch_for(size=8)
    data = [{name: column[i] for name, column in batch.items()} for i in range(8)]
    arguments = transformers.TrainingArguments(
        tmp_path,
        use_cpu=True,
        bf16=True,
        max_steps=2,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        label_smoothing_factor=smoothing,
        optim="sgd",
        learning_rate=0.1,
        max_grad_norm=0,
        save_strategy="no",
        disable_tqdm=True,
    )
    model, results = build(), []
    for each in optimized(model), model:
        start = nn.utils.parameters_to_vector(each.parameters())
        trainer = transformers.Trainer(each, arguments, train_dataset=data)
        trainer.train()
        moved = nn.utils.parameters_to_vector(each.parameters()) - start
        results.append((moved, torch.from_numpy(trainer.predict(data).predictions)))
    assert ampkit.torch.report().taken.get("output layer with its loss") == (
        None if smoothing else 4
    )
    for ours, theirs in zip(*results, strict=True):
        assert_alike(ours, theirs)


class CopiesItself(nn.Linear):
    def __copy__(self):
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


@pytest.mark.parametrize("shallow", [copy.copy, lambda m: m._replicate_for_data_parallel()])
def test_a_shallow_copy_runs_on_its_own_state(shallow):
    x = torch.ones(4, 32, dtype=torch.bfloat16)
    dropout = ampkit.torch.optimize(nn.Dropout(0.5))
    assert "forward" in vars(dropout)
    assert torch.equal(shallow(dropout).eval()(x), x) and not torch.equal(dropout(x), x)

    for kind in (nn.Linear, CopiesItself):
        layer = ampkit.torch.optimize(kind(32, 32, bias=False))
        twin = shallow(layer)
        twin._parameters = {"weight": nn.Parameter(torch.eye(32)), "bias": None}
        with autocast():
            assert torch.equal(twin(x), x) and not torch.equal(layer(x), x)
        assert vars(twin)["forward"].__func__ is vars(layer)["forward"].__func__


def test_copies_files_and_generation_work(tmp_path):
    original, batch = build(), batch_for()
    model = optimized(original)
    twin = copy.deepcopy(model)
    model.save_pretrained(tmp_path)
    plain = pickle.loads(pickle.dumps(model)), type(model).from_pretrained(tmp_path).train()
    _, fused = step(model, batch)
    nn.init.zeros_(model.lm_head.weight)
    assert torch.equal(step(twin, batch)[1], fused)
    for each in plain:
        assert torch.equal(step(each, batch)[1], step(original, batch)[1])
    assert torch.equal(step(ampkit.torch.optimize(plain[0]), batch)[1], fused)
    options = {"max_new_tokens": 2, "output_logits": True, "return_dict_in_generate": True}
    with autocast(), torch.inference_mode():
        ours, theirs = (m.eval().generate(batch["input_ids"], **options) for m in (twin, original))
    assert_alike(ours.logits[0], theirs.logits[0])


def test_adapters_switch_off_and_merge():
    model, batch = with_lora(build()), batch_for()
    ours, results = optimized(model), []
    for each in ours, model:
        with autocast(), each.disable_adapter():
            without = each(**batch).logits + 0
        with autocast():
            results.append((without, each.merge_and_unload()(**batch).logits))
    for mine, theirs in zip(*results, strict=True):
        assert_alike(mine, theirs)


def test_adapters_may_come_later():
    model, batch = build(), batch_for()
    both = [(torch.manual_seed(1), with_lora(m))[1] for m in (optimized(model), model)]
    assert_alike(*(step(each, batch)[1] for each in both))


def test_transforms_see_the_original():
    original = build().model.layers[0].mlp
    x = torch.randn(3, 32)
    with autocast():
        grads = [
            torch.func.grad(lambda x, m=m: m(x).sum())(x) for m in (optimized(original), original)
        ]
    assert torch.equal(*grads)


def test_the_compiler_sees_the_original():
    model = build()
    original = model.model.layers[0].mlp
    compiled = torch.compile(optimized(original), backend="eager", fullgraph=True)
    x = torch.randn(3, 32)
    with autocast():
        assert torch.equal(compiled(x), original(x))


# ---- What is recognised ----


class Norm(nn.Module):
    def __init__(self, formula):
        super().__init__()
        self.weight, self.eps, self.formula = nn.Parameter(torch.ones(8)), 1e-6, formula
        self.seen = []

    def forward(self, x):
        return self.formula(self, x, x.square().mean(-1, keepdim=True)) * self.weight


class ClippedGelu(nn.Module):
    def forward(self, x):
        return F.gelu(x).clamp(max=10)


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.w1, self.w2, self.w3 = nn.Linear(8, 12), nn.Linear(12, 8), nn.Linear(8, 12)
        self.act = nn.GELU()

    def forward(self, x):
        return self.w2(self.w3(x) * self.act(self.w1(x)))


class Overwriting(Gated):
    def forward(self, x):
        x = x.clone()
        first = self.w1(x).relu_()
        x.mul_(2)
        return first + self.w3(x)


def test_modules_of_any_name_are_recognised():
    model = nn.Sequential(Norm(lambda self, x, square: x / (square + self.eps).sqrt()), Gated())
    x, ours = torch.randn(40, 8), optimized(model)
    assert {"RMSNorm", "gated MLP"} <= set(ampkit.torch.report().replaced)
    with autocast():
        assert_alike(*(gradient(m, m(x).square().sum()) for m in (ours, model)))


@pytest.mark.parametrize(
    "module",
    [
        Norm(lambda self, x, square: x / (square.sqrt() + self.eps)),
        Norm(lambda self, x, square: x / (square.detach() + self.eps).sqrt()),
        Norm(lambda self, x, square: self.seen.append(1) or x / (square + self.eps).sqrt()),
        nn.GroupNorm(2, 8),
        nn.SiLU(inplace=True),
        ClippedGelu(),
        transformers.activations.QuickGELUActivation(),
    ],
)
def test_what_only_looks_alike_is_left_with_a_reason(module):
    ampkit.torch.optimize(module)
    assert "forward" not in vars(module)
    assert not getattr(module, "seen", None)
    assert [name for name, _ in ampkit.torch.report().kept] == [type(module).__name__]


@pytest.mark.parametrize("part", ["w1", "w2", "w3", "act"])
@pytest.mark.parametrize("change", ["hook", "pre-hook", "forward"])
def test_hooks_and_changed_forwards_are_never_bypassed(part, change):
    def changed(model):
        module = model.get_submodule(part)
        if change == "hook":
            module.register_forward_hook(lambda _, inputs, result: -result)
        elif change == "pre-hook":
            module.register_forward_pre_hook(lambda _, inputs: -inputs[0])
        else:
            module.forward = lambda x, inner=module.forward: -inner(x)
        return model

    model, x = Gated(), torch.randn(40, 8)
    early, late = ampkit.torch.optimize(changed(copy.deepcopy(model))), changed(optimized(model))
    with autocast():
        expected = changed(model)(x)
        assert_alike(early(x), expected)
        assert_alike(late(x), expected)


def test_a_shared_input_that_changes_is_read_again():
    model, x = Overwriting(), torch.randn(40, 8)
    ours = optimized(model)
    assert "projections of one input" in ampkit.torch.report().replaced
    with autocast():
        assert_alike(ours(x), model(x))


class WithTarget(nn.Module):
    def __init__(self, region):
        super().__init__()
        self.query, self.key, self.region = nn.Linear(8, 8), nn.Linear(8, 8), region

    def forward(self, x):
        with self.region():
            target = self.query(x)
        return self.query(x) * self.key(x), target


@pytest.mark.parametrize("region", [torch.no_grad, lambda: autocast(torch.float16)])
def test_projections_are_not_shared_across_modes(region):
    model, x = WithTarget(region), torch.randn(16, 8)
    ours = optimized(model)
    assert "projections of one input" in ampkit.torch.report().replaced
    with autocast():
        (actual, _), (expected, _) = results = ours(x), model(x)
    assert_alike(actual, expected)
    assert_alike(*(gradient(m, y.sum()) for m, (y, _) in zip((ours, model), results, strict=True)))


@pytest.mark.parametrize(
    "change",
    [
        lambda norm: prune.l1_unstructured(norm, "bias", 0.25),
        lambda norm: parametrize.register_parametrization(norm, "bias", nn.Tanh()),
    ],
)
def test_a_norms_bias_may_stop_being_a_parameter(change):
    model, x = nn.LayerNorm(16), torch.randn(4, 16)
    nn.init.normal_(model.bias)
    sides = optimized(model), model
    with autocast():
        actual, expected = (gradient(side, change(side)(x).pow(3).sum()) for side in sides)
    assert ampkit.torch.report().taken["LayerNorm"] == 1
    assert_alike(actual, expected)


def test_a_16_bit_residual_may_be_added_in_place():
    model = build().model.norm.bfloat16()
    first = torch.randn(4, 32).bfloat16()

    def gradient_of(norm):
        x = first.clone().requires_grad_() * 1
        x += norm(x)
        return gradient(norm, x.sum())

    assert_alike(gradient_of(optimized(model)), gradient_of(model))


@pytest.mark.parametrize("by_backward", [False, True])
def test_the_logits_gradient_may_be_asked_for_beside_a_weights(by_backward):
    def gradients(model):
        with autocast():
            output = model(**batch)
        inputs = [output.logits, model.lm_head.weight]
        if not by_backward:
            return torch.autograd.grad(output.loss, inputs)
        output.loss.backward(inputs=inputs)
        return [each.grad for each in inputs]

    model, batch = build(), batch_for()
    for actual, expected in zip(gradients(optimized(model)), gradients(model), strict=True):
        assert_alike(actual, expected)


def test_invalid_calls_raise_pytorchs_errors():
    for module in nn.LayerNorm(8), nn.Linear(8, 8), Gated():
        with autocast(), pytest.raises(RuntimeError, match="shape"):
            optimized(module)(torch.randn(3, 7))


# ---- Recipes ----


@pytest.mark.parametrize("recipe", ["int8", "int8-backward"])
def test_a_recipe_reaches_the_filtered_layers_while_gradients_are_on(recipe):
    model, batch = build(), batch_for()
    plain = optimized(model)
    ours = optimized(model, recipe=recipe, module_filter_fn=lambda _, name: "mlp" not in name)
    assert ampkit.torch.report().replaced[f"linear, {recipe}"] == 2 * 4 + 1
    assert ampkit.torch.report().replaced["linear"] == 2 * 3
    assert F.cosine_similarity(step(ours, batch)[1], step(plain, batch)[1], 0) > 0.985
    with autocast(), torch.no_grad():
        assert torch.equal(ours(**batch).logits, plain(**batch).logits)


@pytest.mark.parametrize(("recipe", "share"), [(None, 0), ("int8-backward", 2 / 3), ("int8", 1)])
def test_a_recipe_runs_the_loss_and_the_projections_in_int8(recipe, share):
    def int8_share(model, run):
        ampkit.torch.report(reset=True)
        with autocast():
            loss = run(model)
        loss.backward()
        return ampkit.torch.report().engines.get("int8", 0)

    sides = {
        "hidden_size": 256,
        "intermediate_size": 256,
        "vocab_size": 256,
        "num_hidden_layers": 1,
    }
    model = optimized(
        transformers.LlamaForCausalLM(transformers.LlamaConfig(**sides, num_attention_heads=4)),
        recipe=recipe,
    )
    tokens, x = torch.randint(256, (16, 64)), torch.randn(1024, 256, requires_grad=True)
    # Whether int8 takes that shape at all depends on the CPU.
    layer = optimized(nn.Linear(256, 256, bias=False), recipe="int8")
    expected = share * int8_share(layer, lambda layer: layer(x).sum())
    assert int8_share(model, lambda m: m(tokens, labels=tokens).loss) == pytest.approx(expected)


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="'int4'; it must be 'int8', 'int8-backward' or None"):
        ampkit.torch.optimize(nn.Linear(2, 2), "int4")
    with pytest.raises(TypeError, match="not str"):
        ampkit.torch.optimize("llama")
