"""Measure recommendations on held-out orders."""

from alsobought.evaluation.comparison import evaluate

__all__ = ["evaluate"]
