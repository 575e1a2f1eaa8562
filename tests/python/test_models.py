"""ampkit.models, checked against transformers and PEFT."""

import json
from pathlib import Path

import ampkit
import numpy as np
import pytest
import torch
from ampkit.models import Model
from support import values

SIZES = {
    "vocab_size": 120,
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
GROUPED = SIZES | {"intermediate_size": 48, "num_key_value_heads": 2}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
SLIDING = {"use_sliding_window": True, "sliding_window": 5}
LAYER_TYPES = ["sliding_attention", "full_attention", "sliding_attention"]
FAMILIES = {
    "llama": ("llama", GROUPED | {"pad_token_id": 7}),
    "llama-3": ("llama", GROUPED | {"rope_parameters": LLAMA3, "tie_word_embeddings": True}),
    "llama-biases": (
        "llama",
        GROUPED
        | {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "rms_norm_eps": 1e-2}
        | {"rope_parameters": {"rope_type": "linear", "factor": 3.0, "rope_theta": 1e4}},
    ),
    "mistral": ("mistral", GROUPED | {"sliding_window": 6}),
    "qwen2": ("qwen2", GROUPED | SLIDING | {"max_window_layers": 1, "tie_word_embeddings": True}),
    "qwen3": ("qwen3", GROUPED | SLIDING | {"layer_types": LAYER_TYPES, "attention_bias": True}),
    "gpt2": ("gpt2", SIZES),
}
TOKENS = np.random.default_rng(0).integers(120, size=(2, 25))
TOKENS[0, 3] = 7
INPUTS, TARGETS = TOKENS[:, :-1].copy(), TOKENS[:, 1:].copy()
TARGETS[1, :6] = -100


@pytest.fixture(scope="module")
def transformers():
    import transformers  # slow, so not while tests are collected

    return transformers


def perturb(parameters):
    """Makes norms, biases and adapters matter."""
    with torch.no_grad():
        for parameter in parameters:
            parameter += 0.2 * torch.randn_like(parameter)


def save(transformers, family, folder):
    torch.manual_seed(0)
    model_type, settings = FAMILIES[family]
    config = transformers.AutoConfig.for_model(model_type, **json.loads(json.dumps(settings)))
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    perturb(model.parameters())
    model.save_pretrained(folder)
    return model


def edit(path, *removed, **changes):
    kept = {k: v for k, v in json.loads(path.read_text()).items() if k not in removed}
    path.write_text(json.dumps(kept | changes))


def logits_of(model, inputs=INPUTS):
    with ampkit.no_grad():
        return values(model(ampkit.tensor(inputs)))


def assert_same_logits(ours, theirs, inputs=INPUTS):
    with torch.no_grad():
        expected = values(theirs(torch.tensor(inputs)).logits)
    assert np.abs(logits_of(ours, inputs) - expected).max() < 1e-4


def plain_name(name):
    for prefix in ["base_model.model.", "model.", "transformer."]:
        name = name.removeprefix(prefix)
    return name.replace(".default", "").replace(".base_layer", "")


def assert_same_gradients(ours, theirs):
    logits = theirs(torch.tensor(INPUTS)).logits
    expected = torch.nn.functional.cross_entropy(logits.transpose(1, 2), torch.tensor(TARGETS))
    expected.backward()
    loss = ours.loss(ampkit.tensor(INPUTS), ampkit.tensor(TARGETS))
    loss.backward()
    assert loss.item() == pytest.approx(expected.item(), abs=1e-5)
    wanted = {plain_name(name): each.grad for name, each in theirs.named_parameters()}
    assert [name for name, _ in ours.named_parameters()] == list(wanted)
    for name, parameter in ours.named_parameters():
        assert (parameter.grad is None) == (wanted[name] is None), name
        if wanted[name] is not None:
            np.testing.assert_allclose(
                values(parameter.grad), values(wanted[name]), 1e-4, 1e-5, err_msg=name
            )


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_loss_and_gradients(transformers, family, tmp_path):
    theirs = save(transformers, family, tmp_path)
    ours = Model.from_pretrained(tmp_path)
    assert not ours.training
    assert ours.tokenizer is None
    assert_same_logits(ours, theirs)
    assert_same_gradients(ours, theirs)

    positions = np.concatenate([np.arange(9), np.arange(15)])
    packed = ours(ampkit.tensor(INPUTS), ampkit.tensor(np.stack([positions, np.arange(24)])))
    parts = [theirs(torch.tensor(part[None])).logits[0] for part in np.split(INPUTS[0], [9])]
    assert np.abs(values(packed[0]) - values(torch.cat(parts))).max() < 1e-4
    assert np.abs(values(packed[1]) - logits_of(ours)[1]).max() < 1e-4


@pytest.mark.parametrize("family", ["llama", "mistral", "qwen2", "qwen3", "gpt2"])
def test_absent_keys_have_the_familys_defaults(transformers, family, tmp_path):
    settings = SIZES | {"num_attention_heads": 32, "hidden_size": 64, "num_hidden_layers": 1}
    (tmp_path / "given.json").write_text(json.dumps(settings | {"model_type": family}))
    theirs = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(family, **settings)
    )
    theirs.eval().save_pretrained(tmp_path)
    (tmp_path / "given.json").replace(tmp_path / "config.json")
    assert_same_logits(Model.from_pretrained(tmp_path), theirs)


def test_configs_of_transformers_4(transformers, tmp_path):
    theirs = save(transformers, "llama-3", tmp_path / "llama")
    scaling = {key: value for key, value in LLAMA3.items() if key != "rope_theta"}
    edit(tmp_path / "llama/config.json", "rope_parameters", rope_theta=500, rope_scaling=scaling)
    assert_same_logits(Model.from_pretrained(tmp_path / "llama"), theirs)
    theirs = save(transformers, "qwen2", tmp_path / "qwen")
    edit(tmp_path / "qwen/config.json", "layer_types", "rope_parameters", rope_scaling=None)
    assert_same_logits(Model.from_pretrained(tmp_path / "qwen"), theirs)


def test_positions_far_into_the_context(transformers, tmp_path):
    theirs = save(transformers, "llama", tmp_path)
    positions = np.tile(np.arange(100_000, 100_024), (2, 1))
    expected = theirs(torch.tensor(INPUTS), position_ids=torch.tensor(positions)).logits
    logits = Model.from_pretrained(tmp_path)(ampkit.tensor(INPUTS), ampkit.tensor(positions))
    assert np.abs(values(logits) - values(expected)).max() < 1e-4


@pytest.mark.long
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M", "distilbert/distilgpt2"])
def test_a_model_from_the_hub(transformers, name):
    ours = Model.from_pretrained(name)
    text = (Path(__file__).parents[2] / "LICENSE").read_text()
    tokens = np.array([ours.tokenizer.encode(text)[:128]])
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with torch.no_grad():
        expected = values(theirs(torch.tensor(tokens)).logits)
        exact = values(theirs.double()(torch.tensor(tokens)).logits)
    logits = logits_of(ours, tokens)
    assert (logits.argmax(-1) == expected.argmax(-1)).all()
    # At this size float32's own rounding nears 1e-4, by an amount that depends on the order of the
    # sums. It grows with the root of their length, which may be 16 times that of PyTorch's.
    assert np.abs(logits - exact).max() < 4 * np.abs(expected - exact).max()


# LoRA


def save_adapter(transformers, family, tmp_path, **settings):
    import peft

    save(transformers, family, tmp_path / "base")
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    config = peft.LoraConfig(task_type="CAUSAL_LM", fan_in_fan_out=family == "gpt2", **settings)
    model = peft.get_peft_model(base, config).eval()
    perturb(each for each in model.parameters() if each.requires_grad)
    model.save_pretrained(tmp_path / "adapter")
    return model


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("llama-biases", {"r": 3, "lora_alpha": 5, "target_modules": "all-linear"}),
        ("qwen3", {"use_rslora": True, "layers_to_transform": [1], "lora_dropout": 0.5}),
        ("gpt2", {"r": 2, "target_modules": ["c_attn", "mlp.c_proj"]}),
    ],
)
def test_an_adapter_of_peft(transformers, family, settings, tmp_path):
    theirs = save_adapter(transformers, family, tmp_path, **settings)
    ours = Model.from_pretrained(tmp_path / "adapter")
    assert_same_logits(ours, theirs)
    assert_same_gradients(ours, theirs)


def test_what_is_not_plain_lora_is_refused(transformers, tmp_path):
    save_adapter(transformers, "llama", tmp_path)
    path = tmp_path / "adapter/adapter_config.json"
    original = path.read_text()
    for key, value in {
        "use_dora": True,
        "peft_type": "IA3",
        "bias": "all",
        "init_lora_weights": "pissa",
        "modules_to_save": ["lm_head"],
        "alpha_pattern": {"q_proj": 1},
    }.items():
        edit(path, **{key: value})
        with pytest.raises(NotImplementedError, match=f'adapter_config.json: "{key}" is'):
            Model.from_pretrained(path.parent)
        path.write_text(original)
    edit(path, r=4)
    with pytest.raises(ValueError, match="has shape"):
        Model.from_pretrained(path.parent)
    edit(path, base_model_name_or_path=str(path.parent))
    with pytest.raises(NotImplementedError, match="is itself an adapter"):
        Model.from_pretrained(path.parent)


@pytest.mark.parametrize("quantize_base", [False, True])
def test_new_adapters_start_as_pefts_and_train(quantize_base):
    ampkit.manual_seed(0)
    config = GROUPED | {"model_type": "llama", "initializer_range": 0.2}
    model = Model.from_config(config, dtype=ampkit.bfloat16)
    model.add_lora(8, targets=["q_proj", "down_proj"], quantize_base=quantize_base)
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    assert len(trained) == 3 * 2 * 2
    assert all(dict(model.named_parameters())[name] is each for name, each in trained.items())
    for name, each in trained.items():
        bound = each.shape[1] ** -0.5 if "lora_A" in name else 0
        assert each.dtype == ampkit.float32
        assert 0.95 * bound <= np.abs(values(each)).max() <= bound

    optimizer, losses = ampkit.optim.AdamW(trained.values(), lr=2e-2), []
    for _ in range(15):
        with ampkit.autocast("cpu", ampkit.bfloat16):
            loss = model.loss(ampkit.tensor(INPUTS), ampkit.tensor(TARGETS))
        loss.backward()
        optimizer.step()
        model.zero_grad()
        losses.append(loss.item())
    assert losses[-1] < 0.5 * losses[0]
