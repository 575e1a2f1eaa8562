"""The cuda device type."""

from ampkit._device import DeviceType
from ampkit._random import default_generator
from ampkit.cuda import amp as amp

_type = DeviceType("cuda")

device_count = _type.device_count
empty_cache = _type.empty_cache
is_available = _type.is_available
is_bf16_supported = _type.is_available  # every back end has bfloat16
manual_seed = manual_seed_all = default_generator.manual_seed  # which serves every device
max_memory_allocated = _type.max_memory_allocated
memory_allocated = _type.memory_allocated
reset_max_memory_allocated = reset_peak_memory_stats = _type.reset_peak_memory_stats
synchronize = _type.synchronize
