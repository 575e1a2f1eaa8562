"""Hard text, and small tokenizers in the style of each family of models, trained on such text."""

import functools
import json
import random

import tokenizers
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
REST = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PATTERNS = {
    "llama3": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}{REST}",
    "qwen": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{REST}",
    "tekken": rf"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*|\p{{N}}{REST}",
}
SPECIAL = ["<unk>", "<s>", "</s>", "<|endoftext|>", "<|im_start|>"]
STYLES = ["llama2", "mistral", *PATTERNS]

ATOMS = [
    ["the", "The", "THE", "then", "cat", "cats", "camelCase", "HTTPServer", "a_b", "a", "ab", "x"],
    [" ", " ", " ", "  ", "\n", "\r\n", "\n\n", "\t", " \n ", "\v", "\f", "\r"],
    [" "],
    list("\0\x01\x1c\x1f\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u200d\u2028\u3000\ufeff\ufffd▁"),
    ["'s", "'S", "'t", "'RE", "'ve", "'m", "'Ll", "'d", "'\u017f", "\u2019s", "'", "''"],
    ["0", "7", "12", "2024", "3.14159", "1,000,000", "²", "½", "Ⅷ", "٣٤", "\uff15"],
    [*'.,;!?-_/\\"()[]{}<>|#$%&*+=@^`~¿—…。€', "...", "->", "<0x41>"],
    ["é", "e\u0301", "\u0301", "a\u0323\u0307", "a\u0307\u0323", "\u212b", "\u0344", "\u0f73"],
    ["İ", "ß", "ﬁ", "ǅ", "Σς", "Ġ", "\u0958", "\ufdfa"],
    ["中文", "かな", "カ\u3099", "한국어", "\u1112\u1161\u11ab", "하\u11a7"],
    ["привет", "שָׁלוֹם", "مرحبا", "हिन्दी", "ไทย"],
    [
        "🙂",
        "👩\u200d👩\u200d👧",
        "🇫🇷",
        "❤\ufe0f",
        "\U0001fae9",
        "\U00031350",
        "\U00011f50",
        "\U0010ffff",
    ],
    [*SPECIAL, "<|im_", "<s", "[L]", "[R]", "[LR]", "word", "Shout", "SHOUT"],
]


def hard_text(rng, parts=24):
    def part():
        if rng.random() < 0.04:
            return chr(rng.choice([rng.randrange(0xD800), rng.randrange(0xE000, 0x20000)]))
        return rng.choice(rng.choice(ATOMS)) * rng.choice([1] * 12 + [2, 3, 17])

    return "".join(part() for _ in range(rng.randrange(parts + 1)))


def hard_texts(count, seed=0):
    rng = random.Random(seed)
    return [hard_text(rng) for _ in range(count)]


def _trained(pre_tokenizer, **settings):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizer
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=900, show_progress=False, **settings)
    tokenizer.train_from_iterator(hard_texts(300, seed=1), trainer)
    return json.loads(tokenizer.to_str())["model"]["vocab"]


def _all_merges(vocab):
    """Every way to make each token, as conversions from SentencePiece and tiktoken list them."""
    pairs = [
        (token[:i], token[i:])
        for token in sorted(vocab, key=vocab.get)
        for i in range(1, len(token))
    ]
    return [pair for pair in pairs if pair[0] in vocab and pair[1] in vocab]


@functools.cache
def _vocabulary(byte_level):
    if byte_level:
        bytewise = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        return _trained(bytewise, initial_alphabet=bytewise.alphabet(), max_token_length=12)
    first = [*SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256))]
    return _trained(pre_tokenizers.Metaspace(), special_tokens=first, limit_alphabet=120)


def _byte_fallback(style):
    vocab = _vocabulary(False)
    model = tokenizers.models.BPE(
        vocab, _all_merges(vocab), unk_token="<unk>", fuse_unk=True, byte_fallback=True
    )
    tokenizer = tokenizers.Tokenizer(model)
    if style == "llama2":
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        )
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1, 0),
        ]
    )
    return tokenizer


def _byte_level(style):
    vocab = _vocabulary(True)
    # With merges left out, ignore_merges finds tokens that merging does not.
    merges = [pair for i, pair in enumerate(_all_merges(vocab)) if i % 7]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE(vocab, merges, ignore_merges=style != "qwen")
    )
    if style == "qwen":
        tokenizer.normalizer = normalizers.NFC()
    split = pre_tokenizers.Split(Regex(PATTERNS[style]), "isolated")
    bytewise = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, bytewise])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def styled(style):
    """A new tokenizers.Tokenizer."""
    tokenizer = _byte_level(style) if style in PATTERNS else _byte_fallback(style)
    tokenizer.add_special_tokens([AddedToken(token, normalized=False) for token in SPECIAL])
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=False)
    if style != "qwen":
        template = processors.TemplateProcessing(
            "<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
        )
        tokenizer.post_processor = processors.Sequence([tokenizer.post_processor, template])
    return tokenizer
