"""Automatic mixed precision for training, under PyTorch's names.

It has the part of PyTorch that small training scripts use. To stay in PyTorch and only make its
CPU autocast fast, call `ampkit.torch.enable()`.
"""

import importlib as _importlib
import math as _math
import typing as _typing

from ampkit import _core
from ampkit import accelerator as accelerator
from ampkit import amp as amp
from ampkit import autograd as autograd
from ampkit import backends as backends
from ampkit import chat as chat
from ampkit import cpu as cpu
from ampkit import cuda as cuda
from ampkit import data as data
from ampkit import distributed as distributed
from ampkit import float8 as float8
from ampkit import models as models
from ampkit import monitor as monitor
from ampkit import nn as nn
from ampkit import optim as optim
from ampkit import quant as quant
from ampkit import safetensors as safetensors
from ampkit import tokenizer as tokenizer
from ampkit import trainer as trainer
from ampkit import training_state as training_state
from ampkit import utils as utils
from ampkit._accelerators import *
from ampkit._compile import compile as compile
from ampkit._core.devices import device as device
from ampkit._core.devices import get_default_device as get_default_device
from ampkit._core.devices import get_num_threads as get_num_threads
from ampkit._core.devices import set_default_device as set_default_device
from ampkit._core.devices import set_num_threads as set_num_threads
from ampkit._core.dtypes import bfloat16 as bfloat16
from ampkit._core.dtypes import bool as bool
from ampkit._core.dtypes import dtype as dtype
from ampkit._core.dtypes import finfo as finfo
from ampkit._core.dtypes import float4_e2m1fn_x2 as float4_e2m1fn_x2
from ampkit._core.dtypes import float8_e4m3fn as float8_e4m3fn
from ampkit._core.dtypes import float8_e4m3fnuz as float8_e4m3fnuz
from ampkit._core.dtypes import float8_e5m2 as float8_e5m2
from ampkit._core.dtypes import float8_e5m2fnuz as float8_e5m2fnuz
from ampkit._core.dtypes import float8_e8m0fnu as float8_e8m0fnu
from ampkit._core.dtypes import float16 as float16
from ampkit._core.dtypes import float32 as float32
from ampkit._core.dtypes import float64 as float64
from ampkit._core.dtypes import iinfo as iinfo
from ampkit._core.dtypes import int8 as int8
from ampkit._core.dtypes import int16 as int16
from ampkit._core.dtypes import int32 as int32
from ampkit._core.dtypes import int64 as int64
from ampkit._core.dtypes import uint8 as uint8
from ampkit._core.dtypes import uint16 as uint16
from ampkit._core.dtypes import uint32 as uint32
from ampkit._deprecated import *
from ampkit._pickling import load as load
from ampkit._pickling import save as save
from ampkit._tensor.base import Size as Size
from ampkit._tensor.creation import *
from ampkit._tensor.functions import *
from ampkit._tensor.random import *
from ampkit._tensor.tensor import Tensor as Tensor
from ampkit.amp import GradScaler as GradScaler
from ampkit.amp.autocast_mode import *
from ampkit.autograd.grad_mode import *
from ampkit.backends import get_float32_matmul_precision as get_float32_matmul_precision
from ampkit.backends import set_float32_matmul_precision as set_float32_matmul_precision

__version__ = _core.text(_core.lib.amp_version())

half, float, double = float16, float32, float64
short, int, long = int16, int32, int64
inf, nan, pi = _math.inf, _math.nan, _math.pi

if _typing.TYPE_CHECKING:
    from ampkit import torch as torch
else:

    def __getattr__(name: str) -> object:
        """Loads the plug-in on first use, since the rest of ampkit does without PyTorch."""
        if name == "torch":
            return _importlib.import_module("ampkit.torch")
        raise AttributeError(f"module 'ampkit' has no attribute {name!r}")
