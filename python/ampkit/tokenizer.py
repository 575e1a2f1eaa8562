"""Hugging Face's `tokenizer.json`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ampkit._core import (
    Handle,
    c_string,
    check,
    ffi,
    lib,
    new_options,
    own,
    read_struct,
    take_text,
    text,
)
from ampkit._core.files import FileName, c_path

__all__ = ["Decoder", "Tokenizer"]


def _integers(entries: Handle, name: bytes) -> list[int]:
    tensor = lib.amp_list_find(entries, name)
    count = lib.amp_tensor_numel(tensor)
    values = ffi.new("int64_t[]", count)
    check(lib.amp_tensor_read(tensor, values, lib.AMP_INT64, count))
    return list(ffi.unpack(values, count))


class Tokenizer:
    """Turns text into token ids, and back. Make one with `from_pretrained` or `from_json`."""

    def __init__(self, pointer: Handle) -> None:
        self._handle = own(pointer)
        info = read_struct("amp_tokenizer_info", lib.amp_tokenizer_get_info, self._handle)
        self._size: int = info.vocabulary
        self.bos_token_id: int | None = info.bos if info.bos >= 0 else None
        self.eos_token_id: int | None = info.eos if info.eos >= 0 else None
        self.pad_token_id: int | None = info.pad if info.pad >= 0 else None
        self.fingerprint: int = info.fingerprint

    @classmethod
    def from_pretrained(cls, name: FileName) -> Tokenizer:
        """From a folder, or a name on the hub."""
        folder = own(
            lib.amp_hub_resolve(c_path(name), lib.AMP_HUB_TOKENIZER | lib.AMP_HUB_CONFIG, ffi.NULL)
        )
        return cls(lib.amp_tokenizer_open(lib.amp_text_data(folder)))

    @classmethod
    def from_json(cls, json: str, config: str = "{}") -> Tokenizer:
        """From the texts of `tokenizer.json` and `tokenizer_config.json`."""
        return cls(lib.amp_tokenizer_new(c_string(json, "json"), c_string(config, "config")))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_json, (self.to_json(), json.dumps(self.config))

    def __len__(self) -> int:
        """The largest id, plus 1."""
        return self._size

    def to_json(self) -> str:
        """The text of `tokenizer.json`."""
        return text(lib.amp_tokenizer_json(self._handle))

    @property
    def config(self) -> dict[str, Any]:
        """A copy of `tokenizer_config.json`, with the special tokens and the chat template."""
        return dict(json.loads(text(lib.amp_tokenizer_config(self._handle))))

    def _encode(self, text: str | bytes, **fields: bool) -> Handle:
        data = text.encode() if isinstance(text, str) else text
        options = new_options("amp_encode_options", **fields)
        return own(lib.amp_tokenizer_encode(self._handle, data, len(data), options))

    def encode(self, text: str | bytes, add_special_tokens: bool = True) -> list[int]:
        """The text's token ids, by default with those that the post-processor adds."""
        return _integers(self._encode(text, add_special_tokens=add_special_tokens), b"tokens")

    def byte_offsets(
        self, text: str | bytes, add_special_tokens: bool = True
    ) -> list[tuple[int, int]]:
        """Where each of `encode`'s tokens starts and ends in the text's UTF-8."""
        entries = self._encode(text, add_special_tokens=add_special_tokens, with_offsets=True)
        bounds = _integers(entries, b"offsets")
        return list(zip(bounds[::2], bounds[1::2], strict=True))

    def decode(self, token_ids: Iterable[int], skip_special_tokens: bool = False) -> str:
        """The text of some tokens. Bytes that make no character become U+FFFD."""
        ids = list(token_ids)
        return take_text(lib.amp_tokenizer_decode(self._handle, ids, len(ids), skip_special_tokens))


class Decoder:
    """Decodes a token at a time. The pieces add up to `Tokenizer.decode`'s text."""

    def __init__(self, tokenizer: Tokenizer, skip_special_tokens: bool = False) -> None:
        self._handle = own(lib.amp_decoder_new(tokenizer._handle, skip_special_tokens))

    def push(self, token_id: int) -> str:
        """The text that this token completes: whole characters, or nothing."""
        return take_text(lib.amp_decoder_push(self._handle, token_id))

    def finish(self) -> str:
        """What is left. The decoder can then start another text."""
        return take_text(lib.amp_decoder_finish(self._handle))
