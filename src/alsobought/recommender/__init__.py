"""Fitted models: the methods, the ranker and its signals, reasons, and the model file."""

from alsobought.recommender.container import is_model
from alsobought.recommender.fitting import fit, load
from alsobought.recommender.model import Answer, Model

__all__ = ["Answer", "Model", "fit", "is_model", "load"]
