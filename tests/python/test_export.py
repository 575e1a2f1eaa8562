"""transformers and PEFT load what ampkit exports, and compute the same."""

import json

import ampkit
import peft
import pytest
import tokenizers
import torch
import transformers
from ampkit.models import Model

SIZES = {
    "num_hidden_layers": 2,
    "hidden_size": 32,
    "num_attention_heads": 4,
    "max_position_embeddings": 32,
    "vocab_size": 256,
    "initializer_range": 0.2,
}
GROUPED = {**SIZES, "intermediate_size": 48, "num_key_value_heads": 2}
FAMILIES = {
    "gpt2": SIZES,
    "llama": {**GROUPED, "tie_word_embeddings": True, "rope_theta": 1234.5678901234567},
    "mistral": {**GROUPED, "sliding_window": 5},
    "qwen2": GROUPED,
    "qwen3": {**GROUPED, "head_dim": 16},
}
TOKENS = torch.randint(256, (2, 12), generator=torch.Generator().manual_seed(0))


def randomize(parameters):
    with ampkit.no_grad():
        for each in parameters:
            each.add_(0.1 * ampkit.randn(*each.shape))


def new_model(family):
    model = Model.from_config({"model_type": family, **FAMILIES[family]}).eval()
    randomize(model.parameters())  # so that biases and norms count
    return model


def tuned(base, *, dtype=None, **options):
    ampkit.manual_seed(1)
    model = Model.from_pretrained(base, dtype=dtype).add_lora(4, alpha=6, **options)
    randomize(each for each in model.parameters() if each.requires_grad)
    return model


def load(folder, **options):
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert not any(report.values())
    return model


def assert_same_logits(ours, theirs):
    with ampkit.no_grad(), torch.no_grad():
        expected = torch.from_numpy(ours(ampkit.tensor(TOKENS.numpy())).numpy())
        torch.testing.assert_close(theirs.eval()(TOKENS).logits, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_whole_models_and_adapters(family, tmp_path):
    model = new_model(family)
    model.export(tmp_path / "base")
    assert_same_logits(model, load(tmp_path / "base"))

    model = tuned(tmp_path / "base")
    model.export(tmp_path / "merged")
    model.export(tmp_path / "adapter", adapter=True)
    assert_same_logits(model, load(tmp_path / "merged"))
    assert_same_logits(model, peft.AutoPeftModelForCausalLM.from_pretrained(tmp_path / "adapter"))


@pytest.mark.parametrize("family, targets", [("gpt2", "attn.c_proj"), ("llama", "q_proj,up_proj")])
def test_an_8_bit_base_merges_as_peft_does(family, targets, tmp_path):
    new_model(family).export(tmp_path / "base")
    model = tuned(tmp_path / "base", targets=targets, quantize_base=True)
    model.export(tmp_path / "merged")
    model.export(tmp_path / "adapter", adapter=True)
    plain = tuned(tmp_path / "base", targets=targets)
    assert_same_logits(plain, load(tmp_path / "merged"))
    assert_same_logits(plain, peft.AutoPeftModelForCausalLM.from_pretrained(tmp_path / "adapter"))


def test_the_dtype_loses_nothing_unless_asked(tmp_path):
    new_model("llama").export(tmp_path / "base", dtype=ampkit.bfloat16)
    Model.from_pretrained(tmp_path / "base", dtype=ampkit.bfloat16).export(tmp_path / "same")
    tuned(tmp_path / "base", dtype=ampkit.bfloat16).export(tmp_path / "merged")
    assert load(tmp_path / "same", dtype="auto").dtype == torch.bfloat16
    merged = load(tmp_path / "merged", dtype="auto")
    assert merged.dtype == torch.float32
    assert_same_logits(tuned(tmp_path / "base"), merged)
    config = json.loads((tmp_path / "merged/config.json").read_text())
    assert config["rope_theta"] == FAMILIES["llama"]["rope_theta"]


def test_a_model_of_bytes_has_their_tokenizer(tmp_path):
    new_model("gpt2").export(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    text = " ".join(map(chr, range(0x180))) + " . 😀<|endoftext|>\r\n"
    assert tokenizer(text).input_ids == list(text.encode())
    assert tokenizer.decode(list(text.encode())) == text
    assert load(tmp_path).generation_config.eos_token_id is None


def test_the_tokenizer_and_its_template_travel(tmp_path):
    base, out = tmp_path / "base", tmp_path / "out"
    config = transformers.LlamaConfig(**{**GROUPED, "vocab_size": 260}, eos_token_id=2)
    transformers.LlamaForCausalLM(config).save_pretrained(base)
    vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], byte_fallback=True))
    original = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>")
    original.chat_template = "{% for m in messages %}é{{ m.content + eos_token }}\n{% endfor %}"
    original.save_pretrained(base)
    (base / "tokenizer.model").write_bytes(b"\n\x05scores")

    Model.from_pretrained(base).export(out)
    exported = transformers.AutoTokenizer.from_pretrained(out)
    chat = [{"role": "user", "content": "Hi there"}]
    assert exported.apply_chat_template(chat) == original.apply_chat_template(chat)
    assert (out / "chat_template.jinja").read_text() == original.chat_template
    assert (out / "tokenizer.model").read_bytes() == b"\n\x05scores"
    assert load(out).generation_config.eos_token_id == [2, 256]


def test_overwrite_replaces_shards(tmp_path):
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**GROUPED)).save_pretrained(
        tmp_path, max_shard_size=20000
    )
    model = new_model("qwen3")
    with pytest.raises(RuntimeError, match="overwrite"):
        model.export(tmp_path)
    model.export(tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.glob("*safetensors*")] == ["model.safetensors"]
    assert_same_logits(model, load(tmp_path))
