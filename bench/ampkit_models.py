"""The models of torch_models.py on ampkit, for a process that does not use PyTorch."""

import sys
from typing import Any

import ampkit


def new_task(model: str) -> Any:
    """The models are written for PyTorch, whose names ampkit has."""
    sys.modules.update({"torch": ampkit, "torch.nn": ampkit.nn})
    from torch_models import MODELS

    ampkit.manual_seed(0)
    return MODELS[model]()
