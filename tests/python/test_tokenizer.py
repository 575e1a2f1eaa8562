"""The tokenizer, checked against the `tokenizers` package and to transformers."""

import json
import pickle
import random
import unicodedata

import pytest
import tokenizers
from ampkit.tokenizer import Decoder, Tokenizer
from huggingface_hub import hf_hub_download
from tokenizer_styles import SPECIAL, STYLES, hard_texts, styled
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

SMOLLM2, DISTILGPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
TEXTS = hard_texts(1000)


def both(name):
    if name in STYLES:
        theirs = styled(name)
        return Tokenizer.from_json(theirs.to_str()), theirs
    theirs = tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    return Tokenizer.from_pretrained(name), theirs


def check_decoding(ours, theirs, ids):
    for skip in (False, True):
        expected = theirs.decode(ids, skip_special_tokens=skip)
        assert ours.decode(ids, skip) == expected, ids
    stream = Decoder(ours, skip_special_tokens=True)
    assert "".join([*map(stream.push, ids), stream.finish()]) == expected, ids


def check_encoding(theirs, texts):
    ours = Tokenizer.from_json(theirs.to_str())
    for text in texts:
        assert ours.encode(text) == theirs.encode(text).ids, ascii(text[:500])


@pytest.mark.parametrize("name", [SMOLLM2, DISTILGPT2, *STYLES])
def test_ids_and_text_are_those_of_tokenizers(name):
    ours, theirs = both(name)
    assert len(ours) == theirs.get_vocab_size()
    rng = random.Random(0)
    for i, text in enumerate(TEXTS):
        ids = theirs.encode(text, add_special_tokens=i % 2 == 0).ids
        assert ours.encode(text, add_special_tokens=i % 2 == 0) == ids, ascii(text)
        if i % 4 == 0:
            check_decoding(ours, theirs, ids)
            # Shuffled bytes make broken characters of every kind.
            check_decoding(ours, theirs, [*rng.sample(ids, len(ids)), len(ours) + 3])
    for piece in ["a", " ", "7", "\n", "=", "\u0323\u0307", "the cat"]:
        assert ours.encode(piece * 3001) == theirs.encode(piece * 3001).ids
    for text in ["".join(rng.choices("etaoinshr", k=20000)), "".join(TEXTS[:500])]:
        assert ours.encode(text) == theirs.encode(text).ids


@pytest.mark.parametrize("name", [DISTILGPT2, "llama3", "mistral", "llama2"])
def test_offsets_are_those_of_tokenizers(name):
    ours, theirs = both(name)
    for text in TEXTS[:200]:
        expected = [
            (len(text[:start].encode()), len(text[:end].encode()))
            for start, end in theirs.encode(text, add_special_tokens=False).offsets
        ]
        assert ours.byte_offsets(text, add_special_tokens=False) == expected, ascii(text)


@pytest.mark.parametrize("seed", range(6))
def test_long_words_under_merges_in_any_order(seed):
    rng, vocab, merges = random.Random(seed), ["a", "b", "c"], []
    while len(merges) < 40:
        pair = rng.choice(vocab[:12]), rng.choice(vocab)
        if pair not in merges:
            merges.append(pair)
            vocab = list(dict.fromkeys([*vocab, "".join(pair)]))
    rng.shuffle(merges)
    model = tokenizers.models.BPE({token: i for i, token in enumerate(vocab)}, merges)
    check_encoding(tokenizers.Tokenizer(model), ["".join(rng.choices(vocab, k=3000))])


def test_a_word_whose_end_decides_its_start():
    """Each pair outranks the one before it, so merging runs backward through every window."""
    letters = [chr(0x4E00 + i) for i in range(5000)]
    merges = list(zip(letters[-2::-1], letters[:0:-1], strict=True))
    vocab = {token: i for i, token in enumerate([*letters, *map("".join, merges)])}
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges))
    check_encoding(theirs, ["".join(letters), "".join(letters[:-1])])


def splits():
    for pattern in [" ", "ab", Regex(r"\s+|[.,]"), Regex(r"\d*"), Regex(r"^.|\P{L}$")]:
        for behavior in BEHAVIORS:
            yield pre_tokenizers.Split(pattern, behavior)
            yield pre_tokenizers.Split(pattern, behavior, invert=True)


NORMALIZERS = [
    normalizers.NFC(),
    normalizers.NFD(),
    normalizers.NFKC(),
    normalizers.NFKD(),
    normalizers.Lowercase(),
    normalizers.Strip(),
    normalizers.Strip(left=False),
    normalizers.Replace(Regex(" {2,}"), " "),
    normalizers.Replace("the", ""),
    normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Strip(right=False), normalizers.Prepend("x")]
    ),
]
PRE_TOKENIZERS = [
    *splits(),
    *(
        pre_tokenizers.Metaspace(prepend_scheme=scheme, split=split)
        for scheme in ["always", "first", "never"]
        for split in [False, True]
    ),
    *(pre_tokenizers.Punctuation(behavior) for behavior in BEHAVIORS),
    pre_tokenizers.Digits(individual_digits=False),
    pre_tokenizers.Whitespace(),
    pre_tokenizers.WhitespaceSplit(),
    pre_tokenizers.ByteLevel(add_prefix_space=True),
    pre_tokenizers.Sequence([pre_tokenizers.ByteLevel(), pre_tokenizers.Digits(True)]),
    pre_tokenizers.Sequence(
        [pre_tokenizers.Whitespace(), pre_tokenizers.Metaspace(prepend_scheme="first")]
    ),
]


def marking_pieces(pre_tokenizer):
    """Puts a mark before each piece, so that every cut shows in the ids."""
    return pre_tokenizers.Sequence([pre_tokenizer, pre_tokenizers.Metaspace("\x02", split=False)])


def test_each_normalizer():
    theirs = styled("mistral")
    for normalizer in NORMALIZERS:
        theirs.normalizer = normalizer
        check_encoding(theirs, TEXTS[:300])


def test_each_pre_tokenizer():
    theirs = styled("mistral")
    for pre_tokenizer in PRE_TOKENIZERS:
        theirs.pre_tokenizer = marking_pieces(pre_tokenizer)
        check_encoding(theirs, TEXTS[:80])


def test_each_decoder():
    theirs, rng = styled("mistral"), random.Random(0)
    metaspace, fuse = decoders.Metaspace(), decoders.Fuse()
    for decoder in [
        None,
        metaspace,
        decoders.Metaspace(prepend_scheme="never"),
        decoders.ByteLevel(),
        decoders.Sequence([decoders.Replace("he", "▁"), decoders.Strip("▁", 2, 0)]),
        decoders.Sequence([decoders.ByteFallback(), metaspace]),
        decoders.Sequence([fuse, metaspace]),
        decoders.Sequence([fuse, decoders.Replace("▁", "  "), decoders.Strip(" ", 3, 3)]),
    ]:
        theirs.decoder = decoder
        ours = Tokenizer.from_json(theirs.to_str())
        for text in TEXTS[:100]:
            ids = theirs.encode(f" {text}x ").ids
            check_decoding(ours, theirs, ids)
            check_decoding(ours, theirs, rng.sample(ids, len(ids)))


@pytest.mark.parametrize("fuse_unk", [False, True])
@pytest.mark.parametrize("unk_token", [None, "<unk>"])
def test_unknown_characters(unk_token, fuse_unk):
    file = json.loads(styled("mistral").to_str())
    file["model"] |= {"unk_token": unk_token, "fuse_unk": fuse_unk}
    file["model"]["vocab"]["unused"] = file["model"]["vocab"].pop("<0xE2>")
    for byte_fallback in [False, True]:
        file["model"]["byte_fallback"] = byte_fallback
        check_encoding(tokenizers.Tokenizer.from_str(json.dumps(file)), TEXTS[:200])


@pytest.mark.parametrize("style", ["llama2", "mistral", "qwen"])
def test_added_tokens(style):
    theirs = styled(style)
    if style == "qwen":
        theirs.normalizer = normalizers.Lowercase()
    theirs.add_tokens(
        [
            AddedToken("[L]", lstrip=True, normalized=False),
            AddedToken("[R]", rstrip=True, normalized=False),
            AddedToken("[LR]", lstrip=True, rstrip=True),
            AddedToken("word", single_word=True, normalized=False),
            AddedToken("cat", single_word=True),
            AddedToken("<|im_", normalized=False),
            *["Shout", "\n\n", "中", "é"],
            *(AddedToken(f"<|reserved_{i}|>", special=True) for i in range(3000)),
        ]
    )
    ids = [(token, theirs.token_to_id(token)) for token in SPECIAL]
    theirs.post_processor = processors.TemplateProcessing("<s> <unk> $A </s>", special_tokens=ids)
    texts = [*TEXTS[:500], "<|reserved_299|><|reserved_2999|><|reserved_3000|>"]
    check_encoding(theirs, texts)
    ours = Tokenizer.from_json(theirs.to_str())
    for text in texts[-50:]:
        check_decoding(ours, theirs, ours.encode(text))


def characters(*planes):
    codes = (code for first, end in planes for code in range(first, end))
    return [chr(code) for code in codes if not 0xD800 <= code < 0xE000]


# All but the middles of the large blocks of ideographs, of Hangul and of private use.
ALPHABET = characters(
    (0, 0x3500), (0x4D00, 0x4F00), (0x9F00, 0xAD00), (0xD700, 0xE010), (0xF8F0, 0x12600),
    (0x12F00, 0x13500), (0x14300, 0x14700), (0x16100, 0x17010), (0x187F0, 0x18E00),
    (0x1AFF0, 0x1B300), (0x1BC00, 0x20010), (0x2B730, 0x2B750), (0x2EBE0, 0x2EE60),
    (0x2F800, 0x2FA20), (0x31340, 0x31360), (0x323A0, 0x323C0), (0xE0000, 0xE0200),
)  # fmt: skip


def spelling_out(**components):
    """A tokenizer whose ids are the bytes of its pieces."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, [], byte_fallback=True))
    for name, component in components.items():
        setattr(tokenizer, name, component)
    return tokenizer


def in_parts(pieces):
    return ["".join(pieces[i : i + 100]) for i in range(0, len(pieces), 100)]


def test_every_character_has_the_same_category():
    for members in [r"\p{L}", r"\p{Lu}\p{Lt}\p{P}\s", r"\p{Ll}\p{M}\p{S}", r"\p{N}\p{Lm}\p{Cf}"]:
        check_encoding(
            spelling_out(normalizer=normalizers.Replace(Regex(f"[{members}]"), "")),
            in_parts(ALPHABET),
        )
    for pre_tokenizer in [
        pre_tokenizers.Digits(True),
        pre_tokenizers.Punctuation(),
        pre_tokenizers.Whitespace(),
    ]:
        check_encoding(
            spelling_out(pre_tokenizer=marking_pieces(pre_tokenizer)), in_parts(ALPHABET)
        )


def test_every_character_is_normalized_alike():
    check_encoding(spelling_out(normalizer=normalizers.Lowercase()), in_parts(ALPHABET))
    # Any mark moves before the first of these. Decomposed characters must compose alike, too.
    pieces = [f"\u0345{each}{unicodedata.normalize('NFD', each)}" for each in ALPHABET]
    ours = Tokenizer.from_json(spelling_out(normalizer=normalizers.NFKC()).to_str())
    for text in in_parts(pieces):
        assert bytes(ours.encode(text)).decode() == normalizers.NFKC().normalize_str(text)


def test_the_fingerprint_follows_the_ids():
    fingerprints = {Tokenizer.from_json(styled(style).to_str()).fingerprint for style in STYLES}
    assert len(fingerprints) == len(STYLES)
    file = json.loads(styled("qwen").to_str())
    file["model"]["merges"] = [" ".join(pair) for pair in file["model"]["merges"]]
    file["decoder"] = None
    reformatted = Tokenizer.from_json(json.dumps(file, sort_keys=True, indent=1))
    assert reformatted.fingerprint in fingerprints
    assert pickle.loads(pickle.dumps(reformatted)).fingerprint == reformatted.fingerprint
    file["model"]["merges"].reverse()
    assert Tokenizer.from_json(json.dumps(file)).fingerprint not in fingerprints


def listed(*contents, first_id):
    flags = {"special": False, "normalized": False, "lstrip": True}
    return {str(first_id + i): {"content": content, **flags} for i, content in enumerate(contents)}


def check_auto_tokenizer(ours, folder):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(folder)
    for name in ["bos_token_id", "eos_token_id", "pad_token_id"]:
        assert getattr(ours, name) == getattr(theirs, name), name
    assert len(ours) == len(theirs)
    for text in [*TEXTS[:200], "a  1"]:
        ids = theirs.encode(text)
        assert ours.encode(text) == ids, ascii(text)
        assert ours.decode(ids, True) == theirs.decode(ids, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("style", "model_type", "config", "special_tokens_map"),
    [
        ("llama2", "llama", {"tokenizer_class": "LlamaTokenizer", "add_eos_token": True}, {}),
        ("llama2", "llama", {"tokenizer_class": "LlamaTokenizerFast", "legacy": True}, {}),
        ("llama2", "llama", {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False}, {}),
        ("llama2", "mistral", {"tokenizer_class": "LlamaTokenizer", "add_bos_token": False}, {}),
        ("qwen", "qwen2", {"tokenizer_class": "Qwen2Tokenizer"}, {"pad_token": "[R]"}),
        ("tekken", "mistral", {}, {"eos_token": {"content": "[R]", "rstrip": True}}),
        ("qwen", "qwen3", {"additional_special_tokens": ["[L]", "word"], "pad_token": None}, {}),
        ("llama3", "llama", {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "[LR]",
          "added_tokens_decoder": listed("[L]", "Shout", first_id=999)}, {"eos_token": "</s>"}),
    ],
)  # fmt: skip
def test_a_folder_reads_as_in_transformers(tmp_path, style, model_type, config, special_tokens_map):
    styled(style).save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "special_tokens_map.json").write_text(json.dumps(special_tokens_map))
    ours = Tokenizer.from_pretrained(tmp_path)
    check_auto_tokenizer(ours, tmp_path)
    assert pickle.loads(pickle.dumps(ours)).fingerprint == ours.fingerprint


def test_the_configuration_decides_on_gpt2s_prefix_space(tmp_path):
    theirs = styled("qwen")
    theirs.normalizer, theirs.pre_tokenizer = None, pre_tokenizers.ByteLevel(add_prefix_space=False)
    theirs.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    (tmp_path / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    check_auto_tokenizer(Tokenizer.from_pretrained(tmp_path), tmp_path)


@pytest.mark.parametrize(("name", "model_type"), [(SMOLLM2, "llama"), (DISTILGPT2, "gpt2")])
def test_transformers_gives_our_ids_from_the_files_that_we_give(tmp_path, name, model_type):
    ours = Tokenizer.from_pretrained(name)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    (tmp_path / "tokenizer.json").write_text(ours.to_json(), encoding="utf-8")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(ours.config))
    check_auto_tokenizer(ours, tmp_path)
    assert ours.eos_token_id is not None
