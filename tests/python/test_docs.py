"""The manual's samples work, its links lead somewhere, and its generated pages are current."""

import re
import runpy
import subprocess
from pathlib import Path

import pytest
from support import run_python

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATED = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["PAGES"]

# What a sample may take for granted.
C_CONTEXT = """
#include <ampkit/ampkit.h>
#include <ampkit/backend.h>
#include <ampkit/train.h>
#include <stdio.h>
extern amp_module *net;
extern amp_tensor *x, *y;
extern amp_scaler *scaler;
extern amp_optimizer *optimizer;
extern int64_t steps;
"""
PYTHON_CONTEXT = """
from pathlib import Path
import ampkit
import {library} as torch
model = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.ReLU(), torch.nn.Linear(16, 16))
optimizer, scaler = torch.optim.AdamW(model.parameters()), torch.amp.GradScaler("cpu")
x = inputs = torch.randn(16, 16)
y = targets = torch.randn(16, 16)
loss_function, steps, batches = torch.nn.MSELoss(), 1000, [(x, y)] * 3
def train_step():
    with torch.autocast("cpu"):
        loss = loss_function(model(x), y)
    loss.backward()
"""


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if samples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def as_c_file(sample):
    """Functions stay at the top level, and the statements after them go into one."""
    functions = "".join(re.findall(r"\A.*^\}\n(?=\n|\Z)", sample, re.MULTILINE | re.DOTALL))
    if not sample.startswith("static "):
        functions = ""
    return f"{C_CONTEXT}{functions}void sample(void) {{\n{sample.removeprefix(functions)}}}\n"


@pages_with("c")
def test_c_samples_compile(page):
    for sample in samples(page, "c"):
        compiler = ["mpicc", "-include", "mpi.h"] if "MPI_" in sample else ["cc"]
        flags = ["-std=c11", "-Wall", "-Wno-unused", "-Werror", "-fsyntax-only", "-I", "include"]
        command = [*compiler, *flags, "-x", "c", "-"]
        result = subprocess.run(
            command, input=as_c_file(sample), cwd=ROOT, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr


def needs_a_download(sample):
    return "from transformers import" in sample


@pages_with("python")
def test_python_samples_run(page, tmp_path):
    """A page's samples run in order, in one process."""
    code = "\n".join(sample for sample in samples(page, "python") if not needs_a_download(sample))
    context = PYTHON_CONTEXT.format(library="torch" if "ampkit.torch" in code else "ampkit")
    assert run_python(f"{context}\n{code}\nprint('finished')", cwd=tmp_path).endswith("finished\n")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", GENERATED)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text() == GENERATED[name](), "run scripts/write_reference.py"
