"""Frequent itemsets and association rules."""

from alsobought.mining.itemsets import frequent_itemsets
from alsobought.mining.rules import association_rules

__all__ = ["association_rules", "frequent_itemsets"]
