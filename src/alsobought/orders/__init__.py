"""The one core type, `Orders`, and the integer tables that it is made of."""

from alsobought.orders.core import Orders, SetAside, Summary
from alsobought.orders.rows import Rows

__all__ = ["Orders", "Rows", "SetAside", "Summary"]
