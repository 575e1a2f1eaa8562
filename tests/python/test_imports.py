"""The package has no import cycle, and the check that says so finds each kind."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check_imports.py"


def faults(*folder):
    done = subprocess.run([sys.executable, CHECK, *folder], capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


def test_the_package_has_no_cycle():
    assert faults() == ""


@pytest.mark.parametrize(
    ("file", "source", "fault"),
    [
        ("b.py", "from pkg import a", "import cycle"),
        ("b.py", "def f():\n    from .a import x", "import cycle"),
        ("b.py", "from pkg import x", "import cycle"),
        ("sub/__init__.py", "import pkg.a", "import cycle"),
        ("_core.py", "from pkg import b", "pkg._core must not import pkg.b"),
        ("b.py", "if TYPE_CHECKING:\n    from pkg import a", ""),
    ],
)
def test_what_counts_as_a_fault(tmp_path, file, source, fault):
    (tmp_path / "pkg/sub").mkdir(parents=True)
    files = {
        "__init__.py": "from pkg.a import x",
        "a.py": "from pkg import b\nfrom pkg.sub import c",
        "b.py": "",
        "sub/__init__.py": "",
        "sub/c.py": "",
    }
    for name, text in {**files, file: source}.items():
        (tmp_path / "pkg" / name).write_text(text)
    found = faults(tmp_path / "pkg")
    assert fault in found and bool(found) == bool(fault)
