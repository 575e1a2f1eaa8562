"""The cuda device type."""

from ampkit import _accelerators
from ampkit.cuda import amp as amp

_type = _accelerators.Accelerator("cuda")

device_count = _type.device_count
empty_cache = _type.empty_cache
get_device_name = _type.get_device_name
is_available = _type.is_available
is_bf16_supported = _type.is_bf16_supported
manual_seed = manual_seed_all = _type.manual_seed
max_memory_allocated = _type.max_memory_allocated
memory_allocated = _type.memory_allocated
memory_reserved = _type.memory_reserved
reset_max_memory_allocated = _type.reset_max_memory_allocated
reset_peak_memory_stats = _type.reset_peak_memory_stats
synchronize = _type.synchronize
