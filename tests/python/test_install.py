"""The package as a user gets it: built by pip, and run away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ampkit
import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_installation(folder, *pip_arguments, isolated):
    """With `isolated`, pip fetches the build tools and the dependencies itself."""
    run(
        sys.executable,
        "-m",
        "venv",
        *([] if isolated else ["--system-site-packages"]),
        "env",
        cwd=folder,
    )
    python = folder / "env/bin/python"
    run(python, "-m", "pip", "install", *pip_arguments, cwd=folder)
    assert "epoch 20" in run(python, ROOT / "examples/recipe.py", cwd=folder)
    assert "isa" in json.loads(run(folder / "env/bin/ampkit", "info", "--json", cwd=folder))
    where, version = run(
        python, "-c", "import ampkit; print(ampkit.__path__[0], ampkit.__version__)", cwd=folder
    ).split()
    assert Path(where).is_relative_to(folder) and (Path(where) / "py.typed").exists()
    assert (Path(where).parent / f"ampkit-{version}.dist-info").exists()
    assert version == ampkit.__version__


def test_a_wheel_built_from_the_sdist(tmp_path):
    build_sdist = f"import scikit_build_core.build as b; print(b.build_sdist({str(tmp_path)!r}))"
    sdist = run(sys.executable, "-c", build_sdist, cwd=ROOT).split()[-1]
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        sdist,
        cwd=tmp_path,
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert "-abi3-" in wheel.name
    check_installation(tmp_path, wheel, isolated=False)


@pytest.mark.long
@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["folder", "git"])
def test_pip_install_from_source(tmp_path, source):
    check_installation(tmp_path, source, isolated=True)
