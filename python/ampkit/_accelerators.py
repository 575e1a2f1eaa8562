"""Device types other than the CPU, and back ends from elsewhere."""

from ampkit._core import lib, query, text
from ampkit._core.devices import DeviceLike, DeviceType, device
from ampkit._core.files import FileName, c_path
from ampkit._tensor.random import default_generator

__all__ = ["get_device_module", "load_backend", "opencl", "xpu"]


class Accelerator(DeviceType):
    """What `torch.cuda` offers, for any device type."""

    def get_device_name(self, device: DeviceLike | int | None = None) -> str:
        """The device's hardware, in words."""
        return text(query(lib.amp_device_description, self._device(device)))

    def is_bf16_supported(self) -> bool:
        """Every back end has bfloat16."""
        return self.is_available()

    def manual_seed(self, seed: int) -> None:
        """Seeds the default generator, which serves every device."""
        default_generator.manual_seed(seed)

    manual_seed_all = manual_seed


opencl = Accelerator("opencl")
xpu = Accelerator("xpu")


def get_device_module(where: DeviceLike) -> Accelerator:
    """`synchronize`, `memory_allocated` and the like, for the type of any device."""
    return Accelerator(device(where).type)


def load_backend(path: FileName) -> str:
    """Loads the back end in a shared object, which runs its code. Returns its device type."""
    return text(query(lib.amp_backend_load, c_path(path, must_exist=True)))
