"""Modules, layers and losses."""

from ampkit.nn import attention, functional, init, parallel, utils
from ampkit.nn._loss_options import LinearCrossEntropyOptions
from ampkit.nn.containers import ModuleDict, ModuleList, Sequential
from ampkit.nn.conv import AvgPool2d, BatchNorm1d, BatchNorm2d, BatchNorm3d, Conv2d, MaxPool2d
from ampkit.nn.dropout import Dropout
from ampkit.nn.layers import GELU, Embedding, Flatten, Identity, Linear, ReLU, Sigmoid, SiLU, Tanh
from ampkit.nn.loss import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    LinearCrossEntropyLoss,
    MSELoss,
    NLLLoss,
)
from ampkit.nn.module import Module
from ampkit.nn.normalization import LayerNorm, LogSoftmax, RMSNorm, Softmax
from ampkit.nn.parameter import Parameter

__all__ = [
    "GELU",
    "AvgPool2d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "Conv2d",
    "CrossEntropyLoss",
    "Dropout",
    "Embedding",
    "Flatten",
    "Identity",
    "LayerNorm",
    "Linear",
    "LinearCrossEntropyLoss",
    "LinearCrossEntropyOptions",
    "LogSoftmax",
    "MSELoss",
    "MaxPool2d",
    "Module",
    "ModuleDict",
    "ModuleList",
    "NLLLoss",
    "Parameter",
    "RMSNorm",
    "ReLU",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Tanh",
    "attention",
    "functional",
    "init",
    "parallel",
    "utils",
]
