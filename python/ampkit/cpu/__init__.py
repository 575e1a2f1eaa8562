"""The cpu device type."""

from ampkit._core import devices
from ampkit.cpu import amp as amp

_type = devices.DeviceType("cpu")

device_count = _type.device_count
empty_cache = _type.empty_cache
is_available = _type.is_available
max_memory_allocated = _type.max_memory_allocated
memory_allocated = _type.memory_allocated
memory_reserved = _type.memory_reserved
reset_max_memory_allocated = _type.reset_max_memory_allocated
reset_peak_memory_stats = _type.reset_peak_memory_stats
synchronize = _type.synchronize
