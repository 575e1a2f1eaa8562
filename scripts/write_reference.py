"""Writes docs/reference/ from the headers, and from the importable ampkit package and its program.

PYTHONPATH=build/release/python $(scripts/python-env) scripts/write_reference.py
"""

from functools import cache
from pathlib import Path

from reference.entries import Section
from reference.headers import read_header
from reference.modules import read_modules
from reference.policies import policy_table
from reference.program import help_blocks

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- scripts/write_reference.py writes this page. -->"

# Each page's title and its headers. A header that no page has goes on the last.
C_PAGES = {
    "c-core.md": ("Tensors", "ampkit core dtype device tensor random dlpack"),
    "c-ops.md": ("Ops and modules", "ops transformer conv nn"),
    "c-training.md": ("Training", "autocast scaler autograd function optim graph distributed"),
    "c-quantization.md": ("Low precision and diagnosis", "quant float8 monitor"),
    "c-files.md": ("Files", "safetensors training_state files"),
    "c-raw.md": (
        "Raw buffers",
        "raw raw_matmul raw_attention raw_conv raw_layers raw_loss raw_optim",
    ),
    "c-models.md": (
        "libampkit-train",
        "train model hub tokenizer chat text data precision trainer generate export",
    ),
    "c-extending.md": ("Back ends and bindings", "backend library torch_layout"),
}
# Each page's title and its modules, without "ampkit".
PYTHON_PAGES = {
    "python-core.md": ("Tensors", ". .autograd .accelerator .cpu .cuda .backends"),
    "python-nn.md": ("Modules", ".nn .nn.functional .nn.attention.bias .nn.init .nn.utils"),
    "python-training.md": (
        "Training",
        """.amp .optim .optim.lr_scheduler .utils.checkpoint .utils.data .distributed .nn.parallel
        .quant .float8 .monitor .safetensors .training_state""",
    ),
    "python-models.md": ("Models and fine-tuning", ".models .tokenizer .chat .data .trainer"),
    "python-torch.md": ("The PyTorch plug-in", ".torch .torch.optim"),
}

INDEX = """The C pages come from the headers' comments, and the Python pages from the docstrings.
The rules of [core.h](c-core.md#coreh) on ownership, errors and options hold for every C call.
Python follows PyTorch, but for the [differences](../differences.md). Names that are not here are
internal or [deprecated](../differences.md#deprecated-names). Two more pages have [the program's
flags](program.md) and [autocast's policy for each op](policies.md)."""
POLICIES = """What autocast does with each op; [raw.h](c-raw.md#autocast-policy) defines the
policies. It leaves any other op alone. The table includes PyTorch's ops that ampkit lacks, for
frameworks that call `amp_policy_lookup()`."""


def module_names(suffixes: str) -> list[str]:
    return [f"ampkit{suffix}".rstrip(".") for suffix in suffixes.split()]


def c_sections() -> dict[str, list[Section]]:
    headers = {path.stem: read_header(path) for path in sorted(ROOT.glob("include/ampkit/*.h"))}
    pages = {
        page: [headers.pop(stem) for stem in stems.split()] for page, (_, stems) in C_PAGES.items()
    }
    pages[list(pages)[-1]] += headers.values()
    return pages


def python_sections() -> dict[str, list[Section]]:
    names = {page: module_names(suffixes) for page, (_, suffixes) in PYTHON_PAGES.items()}
    modules = read_modules([name for group in names.values() for name in group])
    return {page: [modules[name] for name in group] for page, group in names.items()}


@cache
def sections() -> dict[str, list[Section]]:
    return c_sections() | python_sections()


def undescribed() -> list[str]:
    return [name for page in sections().values() for part in page for name in part.undescribed]


def markdown(title: str, *blocks: str) -> str:
    return "\n\n".join([f"# {title}", NOTICE, *blocks]) + "\n"


def pages() -> dict[str, str]:
    titles = {page: f"C: {title}" for page, (title, _) in C_PAGES.items()}
    titles |= {page: f"Python: {title}" for page, (title, _) in PYTHON_PAGES.items()}
    texts, rows = {}, ["| Page | Headers or modules |", "|---|---|"]
    for page, parts in sections().items():
        blocks = [block for part in parts for block in (f"## {part.title}", *part.blocks)]
        texts[page] = markdown(titles[page], *blocks)
        rows.append(f"| [{titles[page]}]({page}) | {', '.join(f'`{p.title}`' for p in parts)} |")
    policies = policy_table(ROOT / "src/raw/policy_table.c")
    return texts | {
        "README.md": markdown("API reference", INDEX, "\n".join(rows)),
        "policies.md": markdown("Autocast's policies", POLICIES, policies),
        "program.md": markdown("The program's commands and flags", *help_blocks()),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text)
    if missing := undescribed():
        raise SystemExit(f"These public names have no description: {' '.join(missing)}")
