"""Model.generate, checked against transformers."""

import json

import ampkit
import numpy as np
import pytest
import torch
from ampkit.models import Model
from support import values
from test_models import FAMILIES, edit, save

INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT = {"model_type": "gpt2", "n_layer": 1, "n_embd": 16, "n_head": 2, "initializer_range": 0.5}


@pytest.fixture(scope="module")
def transformers():
    import transformers  # slow, so not while tests are collected

    return transformers


def greedy(model, prompt, count):
    given = torch.tensor([prompt])
    mask = torch.ones_like(given)
    tokens = model.generate(given, attention_mask=mask, max_new_tokens=count, do_sample=False)
    return tokens[0, len(prompt) :].tolist()


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_tokens_of_each_family(transformers, family, tmp_path):
    theirs = save(transformers, family, tmp_path)
    ours = Model.from_pretrained(tmp_path)
    for length in (3, 300):  # the second takes two chunks
        prompt = np.random.default_rng(length).integers(120, size=length).tolist()
        result = ours.generate(prompt, max_tokens=12, precision="fp32")
        assert result.tokens == greedy(theirs, prompt, 12)


def test_a_pretrained_model_gives_the_same_answer(transformers):
    ours = Model.from_pretrained(INSTRUCT)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(INSTRUCT, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(INSTRUCT)
    system, question = "Be brief.", "What is the capital of France?"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    expected, pieces = greedy(theirs, prompt, 16), []
    options = {"chat": True, "system": system, "max_tokens": 16}
    answer = ours.generate(question, precision="fp32", on_text=pieces.append, **options)
    assert (answer.tokens, answer.prompt_tokens) == (expected, len(prompt))
    assert answer.text == "".join(pieces) == tokenizer.decode(expected, skip_special_tokens=True)
    assert answer.stop_reason == "eos" and len(pieces) > 1
    assert "Paris" in ours.generate(question, **options).text


@pytest.mark.parametrize(("top_k", "top_p"), [(9, 1), (0, 0.5), (30, 0.6)])
def test_samples_have_transformers_distribution(transformers, top_k, top_p):
    ampkit.manual_seed(0)
    model, draws = Model.from_config(GPT | {"vocab_size": 300}).eval(), 1000
    scores = torch.tensor(values(model(ampkit.tensor([[7]]))))[0] / 1.5
    scores = transformers.TopKLogitsWarper(top_k or 300)(None, scores)
    shares = transformers.TopPLogitsWarper(top_p)(None, scores).softmax(-1)[0].numpy()
    options = {"temperature": 1.5, "top_k": top_k, "top_p": top_p, "precision": "fp32"}
    drawn = [model.generate([7], max_tokens=1, seed=i, **options).tokens[0] for i in range(draws)]
    counts = np.bincount(drawn, minlength=300)
    assert ((counts > 0) == (shares > 0)).all()
    assert (abs(counts - draws * shares) <= 4 * np.sqrt(draws * shares)).all()


def write_tokenizer(folder):
    """Of Llama 2's kind: it strips a text's first space, and spells unknown characters in bytes."""
    names = [f"<0x{byte:02X}>" for byte in "é€".encode()] + ["▁", "a", "▁a", "</s>"]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    space = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    steps = [space, {"type": "ByteFallback"}, {"type": "Fuse"}, strip]
    vocab = {name: index for index, name in enumerate(names)}
    described = {
        "added_tokens": [{"id": 8, "content": "</s>", "special": True} | flags],
        "model": {"type": "BPE", "byte_fallback": True, "vocab": vocab, "merges": ["▁ a"]},
        "decoder": {"type": "Sequence", "decoders": steps},
    }
    (folder / "tokenizer.json").write_text(json.dumps(described))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "</s>"}))


def reciting(transformers, folder, tokens):
    """Saves a model that predicts `tokens[i]` at position i, whatever it is given."""
    config = transformers.GPT2Config(
        n_layer=1, n_embd=16, n_head=1, vocab_size=12, bos_token_id=6, eos_token_id=9
    )
    model = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for parameter in model.transformer.h.parameters():
        parameter.zero_()
    model.transformer.wte.weight.copy_(torch.eye(12, 16))
    model.transformer.wpe.weight[: len(tokens)] = 9 * torch.eye(16)[tokens]
    model.save_pretrained(folder)
    write_tokenizer(folder)
    edit(folder / "generation_config.json", eos_token_id=[10, 5])
    return Model.from_pretrained(folder)


@pytest.mark.parametrize("end", [5, 8, 9, 10])
def test_the_text_continues_the_prompt_up_to_any_end_token(transformers, tmp_path, end):
    model, pieces = reciting(transformers, tmp_path, [7, 2, 3, 4, 11, 7, end]), []
    result = model.generate("a", on_text=pieces.append)
    assert (result.text, result.tokens[-1], result.stop_reason) == (" a€ a", end, "eos")
    assert "".join(pieces) == model.generate().text == result.text
    assert model.generate("é").text == "€ a"  # the decoder still holds the prompt's bytes


def test_a_callback_may_stop_raise_or_use_tensors():
    ampkit.manual_seed(0)
    model = Model.from_config(GPT | {"vocab_size": 128})
    assert model.generate("a", on_text=lambda _: False).stop_reason == "callback"
    sums = []
    model.generate("a", max_tokens=3, on_text=lambda _: sums.append(ampkit.ones(2).sum()))
    assert [each.item() for each in sums] == [2, 2, 2]
    with pytest.raises(ZeroDivisionError):
        model.generate("a", on_text=lambda _: 1 / 0)
    assert model.training and ampkit.is_grad_enabled() and not ampkit.is_autocast_enabled("cpu")
    assert all(parameter.grad is None for parameter in model.parameters())
