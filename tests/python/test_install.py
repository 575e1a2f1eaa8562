"""The package as a user gets it: built by pip, and run away from the checkout."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ampkit
import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
ON_EVERY_LINUX = {"libc.so.6", "libm.so.6", "libresolv.so.2", "libz.so.1"}

pytestmark = pytest.mark.long


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


PLUGIN = """
import ampkit.torch, torch
ampkit.torch.enable()
layer = torch.nn.Linear(256, 256)
with torch.autocast("cpu"):
    layer(torch.ones(256, 256)).sum().backward()
print(ampkit.__file__, layer.weight.grad.unique().item(), ampkit.torch.report())
"""


def check_plugin(folder, package):
    """With the tests' own PyTorch, which is too large to install again."""
    (folder / "alone").mkdir()
    (folder / "alone/ampkit").symlink_to(package)
    printed = run("env", "PYTHONPATH=alone", sys.executable, "-c", PLUGIN, cwd=folder)
    assert printed.startswith(f"{folder}/alone/ampkit/__init__.py 256.0 ")


def check_fine_tuning(folder):
    program, model = folder / "env/bin/ampkit", "HuggingFaceTB/SmolLM2-135M-Instruct"
    chats = (ROOT / "examples/chats.jsonl").read_text().splitlines()
    (folder / "chat.jsonl").write_text(chats[0])
    flags = ["--data", "chat.jsonl", "--lora", "4", "--steps", "2", "--export-adapter", "tuned"]
    losses = json.loads(run(program, "train", "--init", model, *flags, "--json", cwd=folder))[
        "losses"
    ]
    assert losses[1] < losses[0]
    question = ["--chat", "--prompt", "What is the capital of France?", "--max-tokens", "12"]
    assert "Paris" in run(program, "generate", "--init", "tuned", *question, cwd=folder)


def check_installation(folder, requirement, *, isolated):
    """With `isolated`, the user's Python starts bare, and pip fetches all that the build needs."""
    base, options = ("python3", []) if isolated else (sys.executable, ["--system-site-packages"])
    run(base, "-m", "venv", *options, "env", cwd=folder)
    python = folder / "env/bin/python"
    # Built as deep in the sources as the presets are, it gets their objects from ccache.
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as build:
        setting = f"SKBUILD_BUILD_DIR={Path(build).relative_to(ROOT)}"
        run("env", setting, python, "-m", "pip", "install", requirement, cwd=ROOT)
    assert "epoch 20" in run(python, ROOT / "examples/recipe.py", cwd=folder)
    assert "isa" in json.loads(run(folder / "env/bin/ampkit", "info", "--json", cwd=folder))
    where, version = run(
        python, "-c", "import ampkit; print(ampkit.__path__[0], ampkit.__version__)", cwd=folder
    ).split()
    assert Path(where).is_relative_to(folder) and (Path(where) / "py.typed").exists()
    assert (Path(where).parent / f"ampkit-{version}.dist-info").exists()
    assert version == ampkit.__version__
    check_plugin(folder, Path(where))
    check_fine_tuning(folder)


def test_the_wheel_needs_no_system_package(tmp_path):
    script = ("env", f"AMPKIT_TEST_PYTHON={sys.executable}", ROOT / "scripts/wheel")
    wheel = run(*script, cwd=tmp_path).strip()
    assert "-abi3-manylinux" in wheel
    check_installation(tmp_path, wheel, isolated=False)

    (package,) = tmp_path.glob("env/lib/*/site-packages/ampkit")
    for binary in (package / "bin/ampkit", *package.glob("*.so"), package / "lib/ampkit/curl.so"):
        found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", binary, cwd=tmp_path)))
        outside = {name for name, path in found.items() if not path.startswith(str(tmp_path))}
        assert "libgomp.so.1" in found or binary.name == "curl.so"
        assert outside <= ON_EVERY_LINUX
    (licences,) = package.parent.glob("ampkit-*.dist-info/licenses/bundled")
    assert "GCC RUNTIME LIBRARY EXCEPTION" in (licences / "libgomp.txt").read_text()
    assert "Petri Lehtinen" in (licences / "libjansson.txt").read_text()
    for library in package.parent.glob("ampkit.libs/*"):
        assert (licences / f"{library.name.partition('.')[0].rpartition('-')[0]}.txt").exists()


@pytest.mark.parametrize("source", [".", f"git+{ROOT.as_uri()}"], ids=["folder", "git"])
def test_pip_install_from_source(tmp_path, source):
    check_installation(tmp_path, source, isolated=True)
