"""Data sets, checked against the `tokenizers` package and to transformers."""

import gzip
import json
import random

import ampkit
import pytest
import tokenizers
from ampkit.data import Dataset
from ampkit.models import Model
from ampkit.tokenizer import Tokenizer
from huggingface_hub import hf_hub_download
from tokenizer_styles import STYLES, hard_texts, styled

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def smollm2():
    return Tokenizer.from_pretrained(SMOLLM2)


def write_lines(path, examples):
    path.write_text("".join(json.dumps(example) + "\n" for example in examples))
    return path


def tokens_and_trained(data, index):
    example = data.example(index)
    tokens, mask = example["tokens"].tolist(), example["trained"].tolist()
    return tokens, [token for token, trained in zip(tokens, mask, strict=True) if trained]


@pytest.mark.parametrize("name", [SMOLLM2, *STYLES])
def test_a_text_of_several_pieces_has_the_ids_of_the_whole(name, tmp_path):
    if name in STYLES:
        theirs = styled(name)
    else:
        theirs = tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    text = "a" + "".join(hard_texts(4000, seed=1)).replace("\0", "").replace("\r", "")
    text = text.encode()[:280_000].decode(errors="ignore")
    assert len(text.encode()) > 2 * 2**17
    path = tmp_path / "text.gz"
    path.write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"), 1))
    data = Dataset(path, Tokenizer.from_json(theirs.to_str()))
    assert data.example(0)["tokens"].tolist() == theirs.encode(text).ids


def test_examples_have_the_ids_of_transformers(smollm2, tmp_path):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(SMOLLM2)
    roles = ["system", "user", "assistant", "user", "assistant"]
    contents = ["Be brief.", "2 + 2?", "Four 🙂", "And {{ 3 }}?", "Seven.\nOr so."]
    chat = [{"role": role, "content": text} for role, text in zip(roles, contents, strict=True)]
    chat_ids = theirs.apply_chat_template(chat, return_dict=True)["input_ids"]
    end = theirs.eos_token
    cases = [
        ({"text": "Café\n"}, theirs.encode(f"Café\n{end}"), f"afé\n{end}"),
        (
            {"prompt": "Sky:", "completion": " blue"},
            theirs.encode(f"Sky: blue{end}"),
            f" blue{end}",
        ),
        (
            {"prompt": "Sky: ", "completion": "blue"},
            theirs.encode(f"Sky: blue{end}"),
            f" blue{end}",
        ),
        ({"prompt": "Sky\n\n", "completion": "a"}, theirs.encode(f"Sky\n\na{end}"), f"a{end}"),
        ({"messages": chat}, chat_ids, f"{contents[2]}{end}{contents[4]}{end}"),
        ({"prompt": chat[:4], "completion": chat[4:]}, chat_ids, f"{contents[4]}{end}"),
    ]
    data = Dataset(write_lines(tmp_path / "data.jsonl", [case[0] for case in cases]), smollm2)
    assert data.examples == len(cases)
    for index, (_, ids, answers) in enumerate(cases):
        tokens, trained = tokens_and_trained(data, index)
        assert tokens == ids
        assert theirs.decode(trained) == answers


def test_a_token_file_needs_its_own_tokenizer(smollm2, tmp_path):
    header = b"".join(word.to_bytes(4, "little") for word in (20240520, 1, 9)).ljust(1024, b"\0")
    path = tmp_path / "tokens.bin"
    path.write_bytes(header + b"\1\0" * 9)
    with pytest.raises(ValueError, match="GPT-2's vocabulary of 50257, and the model has another"):
        Dataset(path, smollm2, context=4)
    gpt2 = tokenizers.Tokenizer.from_file(
        hf_hub_download("distilbert/distilgpt2", "tokenizer.json")
    )
    gpt2.add_special_tokens(["<pad>"])
    assert Dataset(path, Tokenizer.from_json(gpt2.to_str()), vocabulary=50304).outputs == 50304


def test_packed_examples_have_the_losses_that_they_have_alone(tmp_path):
    rng = random.Random(0)
    words = [["".join(rng.choices("abc", k=rng.randint(1, 9))) for _ in "pc"] for _ in range(12)]
    path = write_lines(tmp_path / "data", [{"prompt": p, "completion": c} for p, c in words])
    data = Dataset(path, context=32)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = {"model_type": "llama", "vocab_size": 256, "num_hidden_layers": 1, **sizes}
    model = Model.from_config({**config, "initializer_range": 0.5})

    def summed_loss(inputs, targets, positions=None):
        return model.loss(inputs, targets, positions).item() * (targets >= 0).sum().item()

    alone = 0
    for prompt, completion in words:
        ids = list(f"{prompt}{completion}\n".encode())
        targets = [-100] * (len(prompt) - 1) + ids[len(prompt) :]
        alone += summed_loss(ampkit.tensor([ids[:-1]]), ampkit.tensor([targets]))
    assert data.batch_count(1) < len(words) / 2
    packed = sum(summed_loss(**batch) for batch in data.batches(2, epoch=3))
    unmasked = sum(summed_loss(batch["inputs"], batch["targets"]) for batch in data.batches(2))
    # A loss comes from eight float32 sums in a row, each of about 32 terms.
    expected = pytest.approx(alone, rel=8 * 32 * 2**-24)
    assert packed == expected
    assert unmasked != expected


def test_errors_are_pythons(tmp_path):
    with pytest.raises(FileNotFoundError):
        Dataset(tmp_path / "absent")
    data = Dataset(write_lines(tmp_path / "data", [{"text": "ab"}]))
    with pytest.raises(IndexError, match="has 0 batches"):
        data.batch(0, 1, "validation")
    with pytest.raises(ValueError, match="split must be"):
        data.batch_count(1, "test")
    with pytest.raises(ValueError, match="batch size"):
        data.batch_count(0)
