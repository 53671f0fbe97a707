"""Fitted models: the methods, the ranker and its signals, reasons, and the model file."""

from alsobought.recommender.container import is_model
from alsobought.recommender.fitting import fit, load
from alsobought.recommender.model import Answer, Model
from alsobought.recommender.requests import as_model, recommend

__all__ = ["Answer", "Model", "as_model", "fit", "is_model", "load", "recommend"]
