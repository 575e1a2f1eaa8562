"""Models that are built from a `config.json`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from ampkit._core import (
    Handle,
    c_string,
    check,
    ffi,
    lib,
    options_from,
    own,
    raise_error,
    read_struct,
    state_lock,
    text,
)
from ampkit._core.devices import DeviceLike, device_name
from ampkit._core.devices import device as Device
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._core.files import FileName, c_path
from ampkit._generation import Generation, generate
from ampkit._tensor.base import new_list, read_list, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.optim.optimizer import zero_gradients
from ampkit.tokenizer import Tokenizer

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Generation", "Model"]


def _options(
    device: DeviceLike | None, dtype: DType | None, checkpoint: bool, hub: Handle = None
) -> Handle:
    return options_from(
        "amp_model_options",
        device=device_name(device).decode(),
        dtype=dtype_code(dtype),
        checkpoint_activations=checkpoint,
        hub=hub,
    )


def _batch(**tensors: Tensor | None) -> Handle:
    return new_list((name, each) for name, each in tensors.items() if each is not None)


class Model:
    """A network with its configuration and tokenizer.

    Make one with `from_pretrained` or `from_config`.
    """

    def __init__(self, pointer: Handle) -> None:
        self._handle = own(pointer)
        # By address, since optimizers know a parameter by its identity.
        self._parameters: WeakValueDictionary[int, Tensor] = WeakValueDictionary()

    @classmethod
    def from_pretrained(
        cls,
        name: FileName,
        *,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        revision: str | None = None,
        checkpoint_activations: bool = False,
    ) -> Self:
        """From a folder, a saved run, a PEFT adapter or a name on the hub; in evaluation mode."""
        hub = options_from("amp_hub_options", revision=revision)
        options = _options(device, dtype, checkpoint_activations, hub)
        return cls(lib.amp_model_from_pretrained(c_path(name), options))

    @classmethod
    def from_config(
        cls,
        config: Mapping[str, Any],
        *,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        checkpoint_activations: bool = False,
    ) -> Self:
        """With random weights, from the keys of a `config.json`; in training mode."""
        parsed = own(lib.amp_config_parse(c_string(json.dumps(dict(config)), "config")))
        return cls(lib.amp_model_new(parsed, _options(device, dtype, checkpoint_activations)))

    def __repr__(self) -> str:
        config = lib.amp_model_config(self._handle)
        info = read_struct("amp_config_info", lib.amp_config_get_info, config)
        return f"Model({text(info.model_type)}, {info.parameters:,} parameters)"

    def __call__(self, inputs: Tensor, positions: Tensor | None = None) -> Tensor:
        """The logits. Each packed example's `positions` count from 0."""
        return wrap(lib.amp_model_forward(self._handle, _batch(inputs=inputs, positions=positions)))

    def loss(self, inputs: Tensor, targets: Tensor, positions: Tensor | None = None) -> Tensor:
        """The mean loss. A language model's targets are the next tokens, so they are not shifted
        here as transformers' labels are; -100 is left out."""
        batch = _batch(inputs=inputs, targets=targets, positions=positions)
        return wrap(lib.amp_model_loss(self._handle, batch))

    def generate(
        self,
        prompt: str | Iterable[int] = "",
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        chat: bool = False,
        system: str | None = None,
        ignore_eos: bool = False,
        precision: str | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Generation:
        """Continues a text or a list of tokens: by default greedily, for up to 256 tokens, in the
        device's precision. `on_text` gets each piece of text, and ends it by returning False."""
        return generate(
            self._handle,
            prompt,
            on_text,
            max_tokens=max_tokens,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            seed=seed,
            chat=chat,
            system=system,
            ignore_eos=ignore_eos,
            precision=precision,
        )

    def add_lora(
        self,
        rank: int | None = None,
        *,
        alpha: float | None = None,
        dropout: float | None = None,
        targets: str | Iterable[str] | None = None,
        quantize_base: bool = False,
    ) -> Self:
        """Freezes the weights and adds adapters: by default of rank 16, with an alpha of twice the
        rank, to every linear layer of the blocks."""
        options = options_from(
            "amp_lora_options",
            rank=rank,
            alpha=alpha,
            dropout=dropout,
            targets=targets if targets is None or isinstance(targets, str) else ",".join(targets),
            quantize_base=quantize_base,
        )
        with state_lock:
            check(lib.amp_model_add_lora(self._handle, options))
        return self

    def export(
        self,
        folder: FileName,
        *,
        dtype: DType | None = None,
        adapter: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Writes a folder for transformers, with any adapter merged; or the `adapter` alone, for
        PEFT. The default dtype loses nothing that was trained."""
        options = options_from(
            "amp_export_options", dtype=dtype_code(dtype), adapter=adapter, overwrite=overwrite
        )
        check(lib.amp_model_export_with(self._handle, c_path(folder), options))

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The model's tokenizer. None if the model came with none."""
        pointer = lib.amp_model_tokenizer(self._handle)
        if not pointer:
            raise_error()
        if pointer == lib.amp_tokenizer_none():
            return None
        return Tokenizer(ffi.cast("amp_tokenizer *", lib.amp_retain(pointer)))

    @property
    def device(self) -> Device:
        """The device that holds the weights."""
        return Device(text(lib.amp_model_device(self._handle)))

    def named_parameters(self) -> Iterator[tuple[str, Tensor]]:
        """Each parameter with its path, such as "layers.0.self_attn.q_proj.weight"."""
        listed = read_list(lib.amp_module_parameters(lib.amp_model_module(self._handle)))
        for name, tensor in listed.items():
            address = int(ffi.cast("uintptr_t", tensor._handle))
            yield name, self._parameters.setdefault(address, tensor)

    def parameters(self) -> Iterator[Tensor]:
        """`named_parameters` without the names."""
        return (tensor for _, tensor in self.named_parameters())

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops the parameters' gradients, or fills them with zeros."""
        zero_gradients(self.parameters(), set_to_none)

    @property
    def training(self) -> bool:
        """Whether the model is in training mode."""
        return bool(lib.amp_module_is_training(lib.amp_model_module(self._handle)))

    def train(self, mode: bool = True) -> Self:
        """Switches dropout on, or off."""
        check(lib.amp_module_set_training(lib.amp_model_module(self._handle), mode))
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)
