"""Chat templates, checked against transformers: their text, their tokens, and which are trained
on."""

import itertools
import json
import random

import pytest
from ampkit.chat import ChatTemplate
from ampkit.tokenizer import Tokenizer
from chat_templates import SPECIAL, STYLES, TAGGED, THINKING
from transformers import AutoTokenizer

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
PIECES = [
    *["Yes", "Yes", "assistant", " ", "\n", "\u00a0", "naïve 😀", '"\\', "\0", "x"],
    *["<think>", "</think>", "<|stop|>", "</s>", "<|head|>assistant<|body|>"],
    *["{{ 7 * 7 }}", "{% endfor %}", "%s {}"],
]
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"é": [1, 0.5, None]}}}]


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def random_conversation(rng, with_calls=False):
    def text():
        return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 1, 2, 5])))

    messages = [{"role": "system", "content": text()}] * rng.randrange(2)
    for _ in range(rng.randint(1, 4)):
        messages.append(user(text()))
        if with_calls and rng.random() < 0.4:
            calls = [{"function": {"name": "add", "arguments": {text().strip("\0")[:1]: 2}}}]
            messages.append(assistant(rng.choice([None, text()]), tool_calls=calls))
            messages.append({"role": "tool", "content": text()})
        messages.append(assistant(text()))
    return messages[: len(messages) - rng.randrange(2)]


def answers(tokenizer, tokens, trained):
    runs = itertools.groupby(zip(tokens, trained, strict=True), key=lambda pair: pair[1])
    return [tokenizer.decode(token for token, _ in run) for marked, run in runs if marked]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """SmolLM2's tokenizer with the special tokens of `chat_templates`: ours, and theirs."""
    theirs = AutoTokenizer.from_pretrained(SMOLLM2)
    theirs.add_tokens(SPECIAL, special_tokens=True)
    theirs.add_special_tokens({"bos_token": "<s>", "eos_token": "</s>"})
    folder = tmp_path_factory.mktemp("tokenizer")
    theirs.save_pretrained(folder)
    return Tokenizer.from_pretrained(folder), theirs


def test_smollm2():
    ours, theirs = Tokenizer.from_pretrained(SMOLLM2), AutoTokenizer.from_pretrained(SMOLLM2)
    template, rng = ChatTemplate(ours), random.Random(0)
    for i in range(200):
        messages, prompt = random_conversation(rng), i % 2 == 0
        text = theirs.apply_chat_template(messages, tokenize=False, add_generation_prompt=prompt)
        assert template.render(messages, prompt) == text
        tokens, trained = template.encode(messages, prompt)
        assert tokens == ours.encode(text, add_special_tokens=False)
        expected = [m["content"] + "<|im_end|>" for m in messages if m["role"] == "assistant"]
        for found, wanted in zip(answers(ours, tokens, trained), expected, strict=True):
            # The header's newline may share a token with white space that starts the answer.
            assert found == wanted or (wanted[0].isspace() and found == "\n" + wanted)


@pytest.mark.parametrize("name", STYLES)
def test_text_and_answers(pair, name):
    (ours, theirs), style, rng = pair, STYLES[name], random.Random(name)
    template = ChatTemplate(ours, style.source)
    for i in range(150):
        messages, prompt = random_conversation(rng, style.takes_tools), i % 2 == 0
        tools = TOOLS if style.takes_tools and i % 3 else None
        text = theirs.apply_chat_template(
            messages, tools, None, style.source, add_generation_prompt=prompt, tokenize=False
        )
        assert template.render(messages, prompt, tools=tools) == text
        tokens, trained = template.encode(messages, prompt, tools=tools)
        assert tokens == ours.encode(text, add_special_tokens=False)
        expected = [
            style.answer(m, m is messages[-1]) for m in messages if m["role"] == "assistant"
        ]
        assert answers(ours, tokens, trained) == expected, messages


def test_generation_tags_give_the_mask_of_transformers(pair):
    ours, theirs = pair
    messages = [user("Yes"), assistant("Yes é"), user("no"), assistant("")]
    expected = theirs.apply_chat_template(
        messages, chat_template=TAGGED, return_dict=True, return_assistant_tokens_mask=True
    )
    found = ChatTemplate(ours, TAGGED).encode(messages)
    assert found == (expected["input_ids"], expected["assistant_masks"])


def test_what_the_prompt_gives_is_not_trained(pair):
    source = THINKING.replace("assistant<|body|>{%", "assistant<|body|>{{ start }}{%")
    messages = [user("a"), assistant("b"), user("c"), assistant("d")]
    encoded = ChatTemplate(pair[0], source).encode(messages, start="<think></think>")
    assert answers(pair[0], *encoded) == ["b<|stop|>", "d<|stop|>"]


def test_special_tokens_that_swallow_white_space(pair):
    """As Phi-3's do. The header's token then reaches into the answer, and is still not trained."""
    file = json.loads(pair[0].to_json())
    for token in file["added_tokens"]:
        token["lstrip"] = token["rstrip"] = True
    tokenizer = Tokenizer.from_json(json.dumps(file), json.dumps({"eos_token": "</s>"}))
    messages = [user("a"), assistant("\n b "), user(" "), assistant(" ")]
    for name in ("trimmed", "eager", "tagged"):
        encoded = ChatTemplate(tokenizer, STYLES[name].source).encode(messages)
        assert answers(tokenizer, *encoded) == ["b<|stop|>", "<|stop|>"], name


def test_named_templates(pair):
    named = [{"name": "tool_use", "template": "T"}, {"name": "default", "template": "D"}]
    tokenizer = Tokenizer.from_json(pair[0].to_json(), json.dumps({"chat_template": named}))
    template = ChatTemplate(tokenizer)
    assert [template.render([user("")], tools=tools) for tools in (None, [])] == ["D", "T"]


# ---- The language ----

VARIABLES = {
    "s": " Héllo,  wörld\tof ΣΑΣ ß-x\n",
    "xs": [3, 1, 2, 1],
    "d": {"b": 1, "A": [0.1, None, True], "items": "it's", "é": {}},
    "rows": [{"k": "b", "n": {"v": 2}}, {"k": "A", "n": {"v": 1}}, {"k": "a", "n": {"v": 1}}],
}

EXPRESSIONS = r"""
d, xs, (1,), (), none, true, [missing], 'a' "b", 1_000, xs.0, 2 ** 3 ** 2, -xs[0] | abs
[1e16, 1e15, 1e-4, 1e-5, 0.1 + 0.2, -0.0, 1 / 3, 5e-324, 1.7976931348623157e308, 100.0]
['\x00\x7f\xa0\u200b\U0001F600\101\n', "'", '"', '\'"', '\\']
-7 // 2, -7 % 2, 7 % -2, 7.5 // 2, -7.5 % 2, 2 ** -1, true + true, 1 < 2 < 2, 1 == 1.0
'ab' * 2, 2 * [1], xs + [0], 1 ~ none ~ missing, 0 or '', 1 and [], (1, 2) < (1, 3)
s[1], s[-3], s[2:9], s[::-2], xs[::-1], xs[-9:2], xs[3:0:-2], xs[9] is defined, s | length
d['items'], d.items() | list, d.keys() | list, d.values() | list, d.get('z', 5), d.get('z')
s.split(), s.split(None, 1), s.rsplit(None, 1), s.split(','), s.rsplit('l', 2), ''.split(',')
s.strip(), s.lstrip(' H'), s.rstrip('\nx'), s.splitlines(), 'a\r\nb\x0bc'.splitlines(true)
s.upper(), s.lower(), s.title(), s | title, s.strip().capitalize(), 'İﬁ' | lower | upper
s.find('w'), s.rfind('l'), s.find('l', 5, -1), s.count('l'), s.count(''), s.find('', 99)
s.replace('l', 'L', 2), 'éa'.replace('', '-'), s | replace(' ', 0), s.startswith(('x', ' H'))
s.removeprefix(' '), s.removesuffix('q'), '-'.join(d), '{} {{{a}}}'.format(xs, a=1)
'%s=%d%%' % ('a', 1), '%s' % xs, '<%s>' | format(none)
d | tojson, d | tojson(indent=2), d | tojson(sort_keys=true, separators=(',', ':'))
(s ~ '😀\x7f\b<') | tojson(ensure_ascii=true), {1: (2,), none: []} | tojson(indent=0)
('<' + '&' | safe + '"') ~ '', '<a>' | e | e ~ '', ('<' | safe) ~ '>'
missing | default('x'), '' | default('y', true), none | d(1), missing | length, missing | list
'3' | int, ' 2.9 ' | int, 'x' | int(7), none | int, '1e3' | float, -2.5 | int, 'x' | float
xs | sort, xs | sort(reverse=true), xs | unique | list, xs | min, xs | max, xs | sum
rows | sort(attribute='k'), rows | max(attribute='n.v'), rows | unique(attribute='k') | list
d | dictsort, d | dictsort(true, reverse=true), d | items | list, xs | reverse | list
rows | map(attribute='z', default=0) | list, xs | map('string') | join('+'), rows | join(1, 'k')
xs | select('odd') | list, xs | reject('in', [1]) | list, [0, 1] | select | list
rows | selectattr('n.v', '<', 2) | list, rows | rejectattr('z') | first, none | select | list
1 if [] | select else 0, xs | first, s | last, [] | first is undefined, range(5, 0, -2) | list
'a\n\nb' | indent(2), 'a\n\nb\n' | indent('>', true, true), dict(d, z=1), 'x' if false
d is sequence, s is iterable, 1 is number, true is integer, 0 is false, none is sameas none
6 is divisibleby 3, 'b' in d, 1 not in xs, 'é' in s, 1 in missing, not 1 is even, range is callable
strftime_now('%Y') | length, strftime_now('%-d %b%%')[-1], eos_token, tools, documents
""".strip().splitlines()

STATEMENTS = [
    "{% for x in xs %}{{ loop.index, loop.revindex0, loop.first, loop.last, loop.length }}"
    "{{ loop.previtem }}{{ loop.nextitem }}{{ loop.cycle('a', 'b') }}{% endfor %}",
    "{% for k, (a, b) in [(1, 'xy')] %}{{ k ~ a ~ b }}{% endfor %}{{ k }}",
    "{% set n = namespace(on=true) %}{% for x in xs if n.on %}{{ x }}{% set n.on = x > 1 %}"
    "{% endfor %}{% for x in xs if x < 3 %}{{ loop.length }}{{ loop.last }}{% endfor %}",
    "{% for x in xs %}{% if x == 3 %}{% continue %}{% elif x == 2 %}{% break %}{% endif %}{{ x }}"
    "{% else %}none{% endfor %}{% for x in [] %}{% else %}empty{% endfor %}",
    "{% set a = 0 %}{% for x in xs %}{{ a }}{% set a = x %}{{ a }}{% endfor %}{{ a }}",
    "{% macro m(a, b=a + 1, c=none) %}{{ a, b, c, x, late }}{% if a %}{{ m(a - 1, c=b) }}"
    "{% endif %}{% endmacro %}{% set late = 1 %}{% for x in [2] %}{{ m(x) | upper }}{% endfor %}",
    "{% set a | trim | upper %} x {% set b = 1 %}{% endset %}{{ a }}{{ b }}{% set p, q = 1, 2 %}"
    "{% filter replace('1', q) %}{{ p }}{% endfilter %}",
    "{% set g = xs | select %}{{ g | first }}{{ g | list }}{{ g | list }}",
    "a\r\n  {% raw %}\n{{ x }}{% if %}\n  {% endraw %}\nb{{ {'a': {'b': '}}'}} }}\r\n\n",
]


def rendered(pair, source):
    """Our text and theirs. None stands for an error."""
    texts = []
    try:
        texts.append(ChatTemplate(pair[0], source).render([user("")], **VARIABLES))
    except ValueError:
        texts.append(None)
    try:
        arguments = {"chat_template": source, "tokenize": False, **VARIABLES}
        texts.append(pair[1].apply_chat_template([user("")], **arguments))
    except Exception:
        texts.append(None)
    return texts


def test_the_language(pair):
    sources = [*(f"{{{{ {each} }}}}" for each in EXPRESSIONS), *STATEMENTS]
    results = [(source, *rendered(pair, source)) for source in sources]
    assert [each for each in results if each[1] != each[2] or each[1] is None] == []


def test_random_white_space(pair):
    rng = random.Random(0)

    def space():
        return "".join(rng.choices([" ", "\t", "\n", "\r\n", "\u00a0", "x"], k=rng.randrange(4)))

    for _ in range(300):
        source = space()
        for opener, closer in rng.choices([("{%", "%}"), ("{#", "#}"), ("{{", "}}")], k=3):
            body = "set a = 1" if opener == "{%" else "1"
            signs = rng.choice(["", "", "-", "+"]), rng.choice(["", "", "-", "+"[: opener != "{{"]])
            source += f"{opener}{signs[0]} {body} {signs[1]}{closer}{space()}"
        ours, theirs = rendered(pair, source)
        assert ours == theirs, repr(source)


ATOMS = ["s", "xs", "d", "rows", "missing", "none", "true", "0", "2", "-1", "1.5", "''", "'l'"]
FORMS = [
    *(f"@ {op} @" for op in ["+", "-", "*", "//", "/", "~", "==", "<", ">=", "in", "and", "or"]),
    *(f"@ | {f}" for f in ["length", "first", "last", "list", "trim", "string", "tojson", "int"]),
    *(f"@ | {f}" for f in ["join(@)", "default(@)", "upper", "select | list", "sort", "abs"]),
    *(f"@ is {t}" for t in ["defined", "iterable", "sequence", "mapping", "number", "string"]),
    *["(@)", "(@)", "not @", "-(@)", "(@ if @ else @)", "[@, @]", "(@)[@]", "(@).k", "xs[@:@]"],
]


def test_random_expressions(pair):
    """Whatever transformers renders, ours renders alike. It may take a little more."""
    rng, rendered_by_them = random.Random(0), 0

    def expression(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(ATOMS)
        first, *rest = rng.choice(FORMS).split("@")
        return first + "".join(expression(depth - 1) + piece for piece in rest)

    for _ in range(600):
        source = f"{{{{ {expression(3)} }}}}"
        ours, theirs = rendered(pair, source)
        rendered_by_them += theirs is not None
        assert ours == theirs or theirs is None, source
    assert rendered_by_them > 250
