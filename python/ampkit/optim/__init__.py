"""Optimizers."""

from ampkit.optim import lr_scheduler
from ampkit.optim.algorithms import SGD, Adam, AdamW, AdamW8bit
from ampkit.optim.optimizer import Optimizer

__all__ = ["SGD", "Adam", "AdamW", "AdamW8bit", "Optimizer", "lr_scheduler"]
