"""The table of autocast's policies, as the library answers for each op."""

import re
from collections import defaultdict
from pathlib import Path

from ampkit._core import check, ffi, lib

# A device type, and the dtype that it autocasts to.
COLUMNS = {
    "cpu, bf16": ("cpu", lib.AMP_BFLOAT16),
    "cpu, fp16": ("cpu", lib.AMP_FLOAT16),
    "cuda, opencl": ("cuda", lib.AMP_FLOAT16),
    "xpu": ("xpu", lib.AMP_FLOAT16),
    "mps": ("mps", lib.AMP_FLOAT16),
}


def policy_name(op: str, device_type: str, dtype: int) -> str:
    policy = ffi.new("amp_policy *")
    check(lib.amp_policy_lookup(op.encode(), device_type.encode(), dtype, policy))
    name = str(ffi.string(ffi.cast("amp_policy", policy[0])))
    return name.removeprefix("AMP_POLICY_").lower()


def policy_table(source: Path) -> str:
    groups = defaultdict(list)
    for op in re.findall(r'^ +\{"(.+)",', source.read_text(), re.MULTILINE):
        groups[tuple(policy_name(op, *column) for column in COLUMNS.values())].append(f"`{op}`")
    rows = [
        f"| {' | '.join(policies)} | {', '.join(ops)} |"
        for policies, ops in sorted(groups.items())
        if set(policies) != {"none"}
    ]
    return "\n".join([f"| {' | '.join(COLUMNS)} | Ops |", "|---" * (len(COLUMNS) + 1) + "|", *rows])
