import re
from pathlib import Path

import pytest
from support import run_python

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


def losses(source):
    return [float(value) for value in re.findall(r"loss (-?\d\S*|nan|inf)", run_python(source))]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example_learns(path):
    printed = losses(path.read_text())
    assert printed[-1] < printed[0] / 2


def test_recipe_is_a_pytorch_script_but_for_its_import():
    source = next(path for path in EXAMPLES if path.name == "recipe.py").read_text()
    printed = losses(source.replace("import ampkit as torch", "import torch"))
    assert printed[-1] < printed[0] / 2
