"""Similar customers, and the products that they vote for."""

from alsobought.neighbours.recommendations import collaborative_filtering
from alsobought.neighbours.similar import similar_customers

__all__ = ["collaborative_filtering", "similar_customers"]
