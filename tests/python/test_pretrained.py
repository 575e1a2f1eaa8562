"""`ampkit train --init`, checked against transformers."""

import json
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from support import PROGRAM, train

STEPS = 10


@pytest.fixture(scope="module")
def transformers():
    import transformers  # slow, so not while tests are collected

    return transformers


def write_tokens(path, tokens):
    header = np.zeros(256, "<i4")
    header[:3] = 20240520, 1, len(tokens)
    path.write_bytes(header.tobytes() + np.array(tokens, "<u2").tobytes())
    return path


def one_window(path, tokens):
    """Flags for a file so short that every batch is all of it."""
    return ["--data", write_tokens(path, tokens), "--context", len(tokens) - 1, "--batch-size", 1]


def fine_tune(model, tokens, lr):
    """The losses of the program's recipe for ten steps, in PyTorch, with no dropout."""
    tokens, losses = torch.tensor(tokens), []
    groups = [
        {"params": [p for p in model.eval().parameters() if p.ndim > 1]},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, lr, betas=(0.9, 0.95))
    for step in range(STEPS):
        cosine = math.cos(math.pi * max(step - 1, 0) / (STEPS - 1))
        for group in groups:
            group["lr"] = lr * (0.55 + 0.45 * cosine)
        loss = torch.nn.functional.cross_entropy(model(tokens[None, :-1]).logits[0], tokens[1:])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return np.array(losses)


def assert_tracks_transformers(transformers, folder, tokens, lr, tmp_path):
    folder = shutil.copytree(folder, tmp_path / "no dropout")
    edit_config(folder, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0)
    model = transformers.GPT2LMHeadModel.from_pretrained(folder)
    expected = fine_tune(model, tokens, lr)
    assert expected[-1] < 0.8 * expected[0]
    flags = ["--init", folder, *one_window(tmp_path / "tokens", tokens), "--steps", STEPS]
    for precision, first, later in [("fp32", 1e-4, 1e-3), ("bf16", expected[0] / 100, 0.05)]:
        report = train("--model", "gpt", *flags, "--lr", lr, "--precision", precision)
        errors = np.abs(report["losses"] - expected)
        print(
            f"{precision}: loss {expected[0]:.6f} off by {errors[0]:.1e}, then {errors.max():.1e}"
        )
        assert errors[0] < first
        assert errors.max() < later


@pytest.mark.long
def test_distilgpt2(transformers, tmp_path):
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "model.safetensors", "tokenizer*.json"]
    folder = snapshot_download("distilbert/distilgpt2", allow_patterns=wanted)
    text = (Path(__file__).parents[2] / "LICENSE").read_text()
    tokens = transformers.AutoTokenizer.from_pretrained(folder).encode(text)
    assert_tracks_transformers(transformers, folder, tokens, 2e-5, tmp_path)


# A tiny GPT-2, with weights large enough for each part of it to matter.

TOKENS = np.random.default_rng(0).integers(300, size=25).tolist()


@pytest.fixture(scope="module")
def tiny(transformers):
    torch.manual_seed(0)
    sizes = {"vocab_size": 300, "n_positions": 40, "n_layer": 2, "n_embd": 32, "n_head": 4}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    return model


@pytest.fixture
def folder(tiny, tmp_path):
    tiny.save_pretrained(tmp_path / "gpt2")
    return tmp_path / "gpt2"


@pytest.fixture
def flags(tmp_path):
    return [*one_window(tmp_path / "tokens", TOKENS), "--precision=fp32", "--steps=1"]


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder, changes):
    path = folder / "model.safetensors"
    weights = safetensors.torch.load(path.read_bytes()) | changes
    safetensors.torch.save_file({k: v for k, v in weights.items() if v is not None}, path)


def test_a_tiny_gpt2(transformers, folder, tmp_path):
    assert_tracks_transformers(transformers, folder, TOKENS, 3e-3, tmp_path)


def test_each_way_to_store_it_gives_the_same_loss(tiny, folder, flags, tmp_path):
    def loss(path, *more):
        return train("--init", path, *flags, *more)["losses"][0]

    expected = loss(folder)
    assert loss(folder / "model.safetensors", "--model=gpt") == expected
    tiny.transformer.save_pretrained(tmp_path / "no prefix")
    assert loss(tmp_path / "no prefix") == expected
    tiny.save_pretrained(tmp_path / "shards", max_shard_size=40_000)
    assert len(list(tmp_path.glob("shards/*.safetensors"))) > 2
    assert loss(tmp_path / "shards") == expected

    mask, head = torch.ones(1, 1, 40, 40, dtype=torch.uint8), tiny.lm_head.weight.detach()
    edit_weights(folder, {"transformer.h.0.attn.bias": mask, "lm_head.weight": head})
    assert loss(folder) == expected
    edit_weights(folder, {"transformer.wte.weight": None})
    config = folder / "config.json"
    config.write_text(config.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert loss(folder) == expected
    edit_weights(folder, {"lm_head.weight": head.half()})
    assert loss(folder) == pytest.approx(expected, abs=1e-2)


def test_fine_tuning_resumes_without_the_folder(folder, flags, tmp_path):
    through, parts = tmp_path / "through", tmp_path / "parts"
    train("--init", folder, *flags, "--steps=4", "--save", through)
    train("--init", folder, *flags, "--steps=4", "--save", parts, "--stop-after=2")
    shutil.rmtree(folder)
    train("--resume", parts, "--save", parts)
    assert parts.read_bytes() == through.read_bytes()


LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:e1ff18\nsize 352824413\n"
FAULTS = {
    '"model_type" is "bert"': lambda at: edit_config(at, model_type="bert"),
    "so it is no --model gpt": lambda at: edit_config(at, model_type="llama", architectures=None),
    '"activation_function" is "relu"': lambda at: edit_config(at, activation_function="relu"),
    '"layer_norm_epsilon" is 1e-6': lambda at: edit_config(at, layer_norm_epsilon=1e-6),
    '"n_layer" must be a whole number': lambda at: edit_config(at, n_layer=None),
    "5 heads do not divide": lambda at: edit_config(at, n_head=5),
    'the model has no "h.1.': lambda at: edit_config(at, n_layer=1),
    '"wpe.weight" has shape [40, 32]': lambda at: edit_config(at, n_positions=50),
    "out of range for a vocabulary of 100": lambda at: edit_config(at, vocab_size=100),
    "config.json: cannot be opened": lambda at: (at / "config.json").unlink(),
    "config.json: is not valid JSON: line 1": lambda at: (at / "config.json").write_text("{,"),
    "config.json: is empty": lambda at: (at / "config.json").write_text(""),
    "is a Git LFS pointer": lambda at: (at / "model.safetensors").write_text(LFS_POINTER),
    "convert its pytorch_model.bin": lambda at: (at / "model.safetensors").rename(
        at / "pytorch_model.bin"
    ),
    '"ln_f.bias" is missing': lambda at: edit_weights(at, {"transformer.ln_f.bias": None}),
    "the model ties them": lambda at: edit_weights(at, {"lm_head.weight": torch.zeros(300, 32)}),
    "is no token file": lambda at: (at.parent / "tokens").write_text("Some text. " * 9),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_what_does_not_fit_is_refused(folder, flags, cause):
    FAULTS[cause](folder)
    command = [PROGRAM, "train", "--model=gpt", "--init", folder, *map(str, flags)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"ampkit: {folder.parent}/")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
