"""The manual's samples work, its links lead somewhere, and its reference is current and whole."""

import importlib
import re
import subprocess
from pathlib import Path

import pytest
from support import run_python

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = sorted((ROOT / "docs/reference").glob("*.md"))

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
    return f"{C_CONTEXT}void sample(void) {{\n{sample}}}\n"


@pages_with("c")
def test_c_samples_compile(page):
    for sample in samples(page, "c"):
        flags = ["-std=c11", "-Wall", "-Wno-unused", "-Werror", "-fsyntax-only", "-I", "include"]
        command = ["cc", *flags, "-x", "c", "-"]
        result = subprocess.run(
            command, input=as_c_file(sample), cwd=ROOT, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr


@pages_with("python")
def test_python_samples_run(page, tmp_path):
    """A page's samples run in order, in one process."""
    code = "\n".join(samples(page, "python"))
    context = PYTHON_CONTEXT.format(library="torch" if "ampkit.torch" in code else "ampkit")
    assert run_python(f"{context}\n{code}\nprint('finished')", cwd=tmp_path).endswith("finished\n")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def without_code(text):
    return re.sub(r"^```.*?^```|`[^`]*`", "", text, flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [*PAGES, *REFERENCE, ROOT / "CHANGELOG.md"], ids=lambda p: str(p.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    links = re.findall(
        r'(?:\]\(|src=")(?!https:)([^)#"]*)#?([^)"]*)', without_code(page.read_text())
    )
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_files_that_contributors_are_sent_to_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text() + (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:src|train|backends|python|tests|scripts)/[\w./-]*)", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_headers_name_exist():
    text = "".join(header.read_text() for header in ROOT.glob("include/ampkit/*.h"))
    assert [path for path in re.findall(r"docs/\S+\.md", text) if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    paths = [page.relative_to(ROOT) for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in readme] == []


@pytest.fixture(scope="module")
def generator():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "scripts")
        yield importlib.import_module("write_reference")


def test_the_reference_is_current(generator):
    written, current = {page.name: page.read_text() for page in REFERENCE}, generator.pages()
    stale = [name for name in written | current if written.get(name) != current.get(name)]
    assert stale == [], "run scripts/write_reference.py"


def test_every_public_name_has_a_description(generator):
    assert generator.undescribed() == []


def test_a_name_with_no_description_is_found(generator, tmp_path, monkeypatch):
    (tmp_path / "a.h").write_text(
        "/* Has. */\nAMP_API int has(void);\n\nAMP_API int lacks(void);\n"
    )
    assert generator.read_header(tmp_path / "a.h").undescribed == ["lacks"]
    (tmp_path / "sample.py").write_text('def has():\n    "Has."\ndef lacks():\n    pass\n')
    monkeypatch.syspath_prepend(tmp_path)
    assert generator.read_modules(["sample"])["sample"].undescribed == ["sample.lacks"]


def test_the_reference_has_every_function_of_the_headers(generator):
    headers = "".join(header.read_text() for header in ROOT.glob("include/ampkit/*.h"))
    declared = set(re.findall(r"^AMP_API [^(]*?\b(amp_\w+)\(", headers, re.MULTILINE))
    code = "".join(
        re.findall(r"^```c\n(.*?)^```", "".join(generator.pages().values()), re.M | re.S)
    )
    assert declared - set(re.findall(r"(amp_\w+)\(", code)) == set()
