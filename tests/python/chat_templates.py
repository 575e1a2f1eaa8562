"""Chat templates in the manners of the model families, and the answers that each should mark.

`answer(message, is_last)` is the text that the model has to generate for an assistant's message.
"""

import json
from collections import namedtuple

Style = namedtuple("Style", "source answer takes_tools", defaults=[False])

SPECIAL = ["<s>", "</s>", "<|head|>", "<|body|>", "<|stop|>", "<|call|>", "<|/call|>"]

# Trims, indents its tags, and ends a turn with a token that is not the end-of-sequence one.
TRIMMED = """{{ bos_token }}
{%- for m in messages %}
    {% set who = 'model' if m.role == 'assistant' else m.role %}
<|head|>{{ who }}<|body|>
{{ m.content | trim }}<|stop|>
{% endfor %}
{% if add_generation_prompt %}
<|head|>model<|body|>
{% else %}{{ eos_token }}{% endif %}"""

# Has no generation prompt, and folds the system message into the last question.
FOLDED = """{% set said = messages | rejectattr('role', 'eq', 'system') | list %}
{% set rules = messages | selectattr('role', 'eq', 'system') | map(attribute='content') | join %}
{% for m in said %}
{% if m.role == 'user' %}
{% set text = rules ~ '\\n\\n' ~ m.content if loop.revindex <= 2 else m.content %}
{{ bos_token }}<|head|> {{ text.strip() }} <|body|>
{%- else %} {{ m.content.strip() }} {{ eos_token }}{% endif %}
{% endfor %}"""

# Drops old reasoning, gives the last turn a think block, and calls tools.
THINKING = """{% macro calls(list) %}
{% for call in list %}<|call|>{{ call.function | tojson }}<|/call|>{% endfor %}
{% endmacro %}
{% if tools %}<|head|>tools<|body|>{{ tools | tojson(indent=2) }}<|stop|>{% endif %}
{% for m in messages %}
{% set text = m.content or '' %}
{% if m.role == 'assistant' %}
{% set pieces = text.split('</think>') %}
{% set thought = pieces[0].replace('<think>', '') if pieces[1:] else '' %}
{% set text = ('<think>' + thought + '</think>' if loop.last else '') + pieces[-1].lstrip() %}
{% endif %}
<|head|>{{ m.role }}<|body|>{{ text }}{{ calls(m.tool_calls) }}<|stop|>
{% endfor %}
{% if add_generation_prompt %}<|head|>assistant<|body|>{% endif %}"""

# Loops over indices, numbers its turns, and gathers its output in a variable.
GATHERED = """{% set all = namespace(text='') %}
{% for i in range(messages | length) %}
{% set all.text = all.text ~ (messages[i].role | upper ~ ' ' ~ i ~ '<|body|>') %}
{% set all.text = all.text + messages[i].content + eos_token + '\\n' %}
{% endfor %}
{{ all.text }}
{%- if add_generation_prompt %}ASSISTANT {{ messages | length }}<|body|>{% endif %}"""

# Has headers but no generation prompt, and closes a turn at the start of the next.
UNPROMPTED = """{% for m in messages %}{{ eos_token + '\\n' if not loop.first }}
{{- '<|head|>%s<|body|>%s' % (m.role, m.content) }}{% endfor %}{{ eos_token }}"""

# Writes the prompt inside the loop, and the next header inside the assistant's turn.
EAGER = """<|head|>{% for m in messages %}{{ m.role }}<|body|>{{ m.content }}<|stop|><|head|>
{%- if loop.last and add_generation_prompt %}assistant<|body|>{% endif %}{% endfor %}"""

TAGGED = """{% for m in messages %}<|head|>{{ m.role }}<|body|>
{%- if m.role == 'assistant' %}{% generation %}{{ m.content }}<|stop|>
{% endgeneration %}{% else %}{{ m.content }}<|stop|>
{% endif %}{% endfor %}"""


def thinking_answer(message, is_last):
    pieces = (message.get("content") or "").split("</think>")
    thought = pieces[0].replace("<think>", "") if pieces[1:] else ""
    calls = [json.dumps(c["function"], ensure_ascii=False) for c in message.get("tool_calls", [])]
    return (
        (f"<think>{thought}</think>" if is_last else "")
        + pieces[-1].lstrip()
        + "".join(f"<|call|>{call}<|/call|>" for call in calls)
        + "<|stop|>"
    )


STYLES = {
    "trimmed": Style(TRIMMED, lambda m, _: m["content"].strip() + "<|stop|>"),
    "folded": Style(FOLDED, lambda m, _: f" {m['content'].strip()} </s>"),
    "thinking": Style(THINKING, thinking_answer, takes_tools=True),
    "gathered": Style(GATHERED, lambda m, _: m["content"] + "</s>"),
    "unprompted": Style(UNPROMPTED, lambda m, _: m["content"] + "</s>"),
    "eager": Style(EAGER, lambda m, _: m["content"] + "<|stop|>"),
    "tagged": Style(TAGGED, lambda m, _: m["content"] + "<|stop|>\n"),
}
