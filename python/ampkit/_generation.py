"""What `Model.generate` calls."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import TracebackType

from ampkit._core import Handle, c_string, ffi, lib, options_from, read_struct, take_text, text
from ampkit._tensor.base import wrap


@dataclass(frozen=True)
class Generation:
    """What a model added to a prompt."""

    text: str
    tokens: list[int]
    """With the token that ended the text."""
    stop_reason: str
    """One of "eos", "max_tokens", "positions" and "callback"."""
    prompt_tokens: int
    prompt_seconds: float
    decode_seconds: float
    tokens_per_second: float


@dataclass
class _Listener:
    on_text: Callable[[str], object] | None
    error: BaseException | None = None


def _on_text(piece: Handle, size: int, user_data: Handle) -> bool:
    on_text = ffi.from_handle(user_data).on_text
    return on_text is None or on_text(ffi.unpack(piece, size).decode(errors="replace")) is not False


def _keep_error(_: object, error: BaseException, traceback: TracebackType | None) -> None:
    """Outside `_on_text`, since Ctrl-C is raised as that is entered."""
    if traceback is not None:
        ffi.from_handle(traceback.tb_frame.f_locals["user_data"]).error = error


ffi.def_extern(name="on_text", error=False, onerror=_keep_error)(_on_text)


def generate(
    model: Handle,
    prompt: str | Iterable[int],
    on_text: Callable[[str], object] | None,
    **keywords: object,
) -> Generation:
    """C calls back even with no `on_text`, so that Ctrl-C is noticed."""
    listener = _Listener(on_text)
    user_data = ffi.new_handle(listener)
    options = options_from(
        "amp_generate_options", on_text=lib.on_text, user_data=user_data, **keywords
    )
    call: tuple[Handle, ...]
    if isinstance(prompt, str):
        call = lib.amp_generate, model, c_string(prompt, "the prompt")
    else:
        tokens = [operator.index(token) for token in prompt]
        call = lib.amp_generate_from_tokens, model, tokens, len(tokens)
    result = read_struct("amp_generation", *call, options)
    generation = Generation(
        take_text(result.text),
        wrap(result.tokens).tolist(),
        text(result.stop_reason),
        result.prompt_tokens,
        result.prompt_seconds,
        result.decode_seconds,
        result.tokens_per_second,
    )
    if listener.error is not None:
        raise listener.error
    return generation
