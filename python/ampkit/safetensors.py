"""Safetensors files, under the names of the `safetensors` package."""

from __future__ import annotations

from collections.abc import Mapping

from ampkit._core import Handle, c_string, check, ffi, lib, own, text
from ampkit._core.devices import DeviceLike, device_name
from ampkit._core.files import FileName, c_path
from ampkit._tensor.base import new_list, read_list, wrap
from ampkit._tensor.tensor import Tensor

__all__ = ["load_file", "safe_open", "save_file"]


def c_metadata(metadata: Mapping[str, str] | None) -> list[Handle]:
    """Keys and values in turn, then NULL. The list keeps them alive."""
    words = [word for pair in (metadata or {}).items() for word in pair]
    return [*(ffi.new("char[]", c_string(word, "metadata")) for word in words), ffi.NULL]


def save_file(
    tensors: Mapping[str, Tensor], filename: FileName, metadata: Mapping[str, str] | None = None
) -> None:
    """Replaces the file, all or nothing. Tensors may be strided, and may share memory."""
    named = new_list(tensors.items())
    check(lib.amp_safetensors_save(c_path(filename), named, c_metadata(metadata)))


def load_file(filename: FileName, device: DeviceLike = "cpu") -> dict[str, Tensor]:
    """All tensors of a file, of an index of shards, or of a folder that holds either."""
    path = c_path(filename, must_exist=True)
    return read_list(lib.amp_safetensors_load(path, device_name(device)))


class safe_open:
    """Opens what `load_file` takes, to read one tensor at a time. `framework` changes nothing."""

    def __init__(
        self, filename: FileName, framework: str = "ampkit", device: DeviceLike = "cpu"
    ) -> None:
        self._device = device_name(device)
        self._handle = own(lib.amp_safetensors_open(c_path(filename, must_exist=True)))

    def __enter__(self) -> safe_open:
        return self

    def __exit__(self, *_: object) -> None:
        self._handle = None

    def _file(self) -> Handle:
        if self._handle is None:
            raise ValueError("the file is closed")
        return self._handle

    def keys(self) -> list[str]:
        """The tensors' names, sorted."""
        file = self._file()
        count = lib.amp_safetensors_count(file)
        return [text(lib.amp_safetensors_name(file, i)) for i in range(count)]

    def metadata(self) -> dict[str, str] | None:
        """The file's metadata; of shards, the first one's."""
        file, found = self._file(), {}
        pair = lib.amp_safetensors_metadata(file)
        while pair[0]:
            found[text(pair[0])] = text(pair[1])
            pair += 2
        return found or None

    def get_tensor(self, name: str) -> Tensor:
        """Reads one tensor onto the device."""
        return wrap(lib.amp_safetensors_read(self._file(), c_string(name, "a name"), self._device))
