"""Writes the manual's generated pages, from the headers and the ampkit package that is importable.

PYTHONPATH=build/release/python $(scripts/python-env) scripts/write_reference.py
"""

import importlib
import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from ampkit._core import check, ffi, lib

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- scripts/write_reference.py writes this page. -->"
PYTHON_MODULES = """. .accelerator .amp .autograd .backends .chat .cpu .cuda .data .distributed
.float8 .models .monitor .nn .nn.functional .nn.init .nn.parallel .nn.utils .optim
.optim.lr_scheduler .quant .safetensors .tokenizer .torch .torch.optim .trainer .training_state
.utils.checkpoint .utils.data"""
DEPRECATED = re.compile("_(gpu|cpu)_")
# A device type, and the dtype that it autocasts to.
COLUMNS = {
    "cpu, bf16": ("cpu", lib.AMP_BFLOAT16),
    "cpu, fp16": ("cpu", lib.AMP_FLOAT16),
    "cuda, opencl": ("cuda", lib.AMP_FLOAT16),
    "xpu": ("xpu", lib.AMP_FLOAT16),
    "mps": ("mps", lib.AMP_FLOAT16),
}


def page(title: str, introduction: str, lines: list[str]) -> str:
    paragraph = textwrap.fill(" ".join(introduction.split()), 100)
    return "\n".join([f"# {title}", "", NOTICE, "", paragraph, "", *lines, ""])


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def policy_name(op: str, device_type: str, dtype: int) -> str:
    policy = ffi.new("amp_policy *")
    check(lib.amp_policy_lookup(op.encode(), device_type.encode(), dtype, policy))
    name = str(ffi.string(ffi.cast("amp_policy", policy[0])))
    return name.removeprefix("AMP_POLICY_").lower()


def policies_page() -> str:
    table = (ROOT / "src/raw/policy_table.c").read_text()
    groups = defaultdict(list)
    for op in re.findall(r'^ +\{"(.+)",', table, re.MULTILINE):
        groups[tuple(policy_name(op, *column) for column in COLUMNS.values())].append(op)
    rows = [
        f"| {' | '.join(policies)} | {code(ops)} |"
        for policies, ops in sorted(groups.items())
        if set(policies) != {"none"}
    ]
    return page(
        "Autocast's policies",
        """What autocast does with each op; the [guide](guide.md#autocast) explains the policies.
        It leaves alone any op that is not here. The table also has PyTorch's ops that ampkit lacks,
        for those who call `amp_policy_lookup()` from a framework of their own.""",
        [f"| {' | '.join(COLUMNS)} | Ops |", "|---" * (len(COLUMNS) + 1) + "|", *rows],
    )


def header_rows() -> Iterator[str]:
    for header in sorted((ROOT / "include/ampkit").glob("*.h")):
        text = header.read_text()
        functions = re.findall(r"^AMP_API [^(]*?\bamp_(\w+)\(", text, re.MULTILINE)
        if functions:
            yield f"| [{header.name}](../include/ampkit/{header.name}) | {code(functions)} |"


def public_names(module: ModuleType) -> list[str]:
    """Without what a module only imports for its own use."""
    if hasattr(module, "__all__"):
        return list(module.__all__)
    if hasattr(module, "__path__"):
        return [name for name in dir(module) if name[0] != "_"]
    offered = r"^(?:(?:def|class) |from .+ import \w+ as )([a-zA-Z]\w*)"
    return re.findall(offered, inspect.getsource(module), re.MULTILINE)


def module_rows() -> Iterator[str]:
    for suffix in PYTHON_MODULES.split():
        module = importlib.import_module(f"ampkit{suffix}".rstrip("."))
        names = sorted(set(public_names(module)))
        shown = [
            name
            for name in names
            if not inspect.ismodule(getattr(module, name)) and not DEPRECATED.search(name)
        ]
        yield f"| `{module.__name__}` | {code(shown)} |"


def reference_page() -> str:
    c_table = ["| Header | Functions, without `amp_` |", "|---|---|", *header_rows()]
    python_table = ["| Module | Names |", "|---|---|", *module_rows()]
    return page(
        "Reference",
        """Every public name, and where it lives. A header's comments give each function's
        arguments, ownership and errors, and `help()` does so in Python. Names that are not here are
        internal, but for the deprecated ones in [migration](migration.md).""",
        ["## C", "", *c_table, "", "## Python", "", *python_table],
    )


PAGES = {"policies.md": policies_page, "reference.md": reference_page}

if __name__ == "__main__":
    for file_name, write in PAGES.items():
        (ROOT / "docs" / file_name).write_text(write())
