"""Modules, layers and losses."""

from ampkit.nn import functional, init, utils
from ampkit.nn.containers import ModuleDict, ModuleList, Sequential
from ampkit.nn.conv import AvgPool2d, BatchNorm1d, BatchNorm2d, BatchNorm3d, Conv2d, MaxPool2d
from ampkit.nn.layers import Flatten, Identity, Linear, ReLU
from ampkit.nn.loss import CrossEntropyLoss, MSELoss
from ampkit.nn.module import Module
from ampkit.nn.parameter import Parameter

__all__ = [
    "AvgPool2d",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "Conv2d",
    "CrossEntropyLoss",
    "Flatten",
    "Identity",
    "Linear",
    "MSELoss",
    "MaxPool2d",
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
