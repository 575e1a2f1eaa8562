"""A model's chat template."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ampkit._core import Handle, c_string, ffi, lib, options_from, own, take_text
from ampkit.tokenizer import Tokenizer, _integers

__all__ = ["ChatTemplate"]

Messages = Sequence[Mapping[str, Any]]


class ChatTemplate:
    """The tokenizer's own template, or `source` with the tokenizer's special tokens."""

    def __init__(self, tokenizer: Tokenizer, source: str | None = None) -> None:
        text = ffi.NULL if source is None else c_string(source, "source")
        self._handle = own(lib.amp_chat_template_new(tokenizer._handle, text))

    def _call(
        self,
        function: Callable[..., Handle],
        messages: Messages,
        add_generation_prompt: bool,
        variables: dict[str, Any],
    ) -> Handle:
        options = options_from(
            "amp_chat_options",
            add_generation_prompt=add_generation_prompt,
            variables=json.dumps(variables),
        )
        return function(self._handle, json.dumps(messages).encode(), options)

    def render(
        self, messages: Messages, add_generation_prompt: bool = False, **variables: Any
    ) -> str:
        """The text that transformers' `apply_chat_template` gives. `tools` is a variable."""
        return take_text(
            self._call(lib.amp_chat_render, messages, add_generation_prompt, variables)
        )

    def encode(
        self, messages: Messages, add_generation_prompt: bool = False, **variables: Any
    ) -> tuple[list[int], list[bool]]:
        """That text's tokens, and for each whether it is part of an assistant's answer."""
        entries = own(self._call(lib.amp_chat_encode, messages, add_generation_prompt, variables))
        return _integers(entries, b"tokens"), list(map(bool, _integers(entries, b"trained")))
