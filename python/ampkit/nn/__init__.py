"""Modules, layers and losses."""

from ampkit.nn import functional, init, utils
from ampkit.nn.containers import ModuleDict, ModuleList, Sequential
from ampkit.nn.layers import Flatten, Identity, Linear, ReLU
from ampkit.nn.loss import CrossEntropyLoss, MSELoss
from ampkit.nn.module import Module
from ampkit.nn.parameter import Parameter

__all__ = [
    "CrossEntropyLoss",
    "Flatten",
    "Identity",
    "Linear",
    "MSELoss",
    "Module",
    "ModuleDict",
    "ModuleList",
    "Parameter",
    "ReLU",
    "Sequential",
    "functional",
    "init",
    "utils",
]
