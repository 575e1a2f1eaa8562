"""Optimizers."""

from ampkit.optim import lr_scheduler
from ampkit.optim.algorithms import SGD, Adam, AdamW
from ampkit.optim.optimizer import Optimizer

__all__ = ["SGD", "Adam", "AdamW", "Optimizer", "lr_scheduler"]
