"""Random generators. A seed does not give PyTorch's numbers: the algorithm is another."""

from __future__ import annotations

import operator
import secrets

from ampkit._core import check, dtypes, ffi, lib, own
from ampkit._tensor.creation import tensor
from ampkit._tensor.tensor import Tensor

__all__ = [
    "Generator",
    "default_generator",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]

_MODULUS = 2**64


class Generator:
    """A stream of random numbers. It serves every device."""

    def __init__(self, device: object = "cpu") -> None:
        self._handle = own(lib.amp_generator_new(0))

    def _state(self) -> list[int]:
        state = ffi.new("uint64_t[2]")
        check(lib.amp_generator_get_state(self._handle, state, state + 1))
        return list(state)

    def manual_seed(self, seed: int) -> Generator:
        """Restarts the stream from `seed`, and returns the generator."""
        check(lib.amp_generator_set_state(self._handle, operator.index(seed) % _MODULUS, 0))
        return self

    def seed(self) -> int:
        """Restarts from a seed that the operating system picks, and returns that."""
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        return self._state()[0]

    def get_state(self) -> Tensor:
        """The seed and the position in the stream, as two int64 values."""
        signed = [(word + _MODULUS // 2) % _MODULUS - _MODULUS // 2 for word in self._state()]
        return tensor(signed, device="cpu")

    def set_state(self, new_state: Tensor) -> Generator:
        """Restores what `get_state` gave."""
        if new_state.dtype is not dtypes.int64 or new_state.shape != (2,):
            raise RuntimeError("this is not a state from get_state()")
        seed, position = (word % _MODULUS for word in new_state.tolist())
        check(lib.amp_generator_set_state(self._handle, seed, position))
        return self


default_generator = object.__new__(Generator)
default_generator._handle = lib.amp_default_generator()
default_generator.seed()

manual_seed = default_generator.manual_seed
seed = default_generator.seed
initial_seed = default_generator.initial_seed
get_rng_state = default_generator.get_state
set_rng_state = default_generator.set_state
