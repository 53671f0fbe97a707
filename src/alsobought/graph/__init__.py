"""The orders as a property graph: in an embedded Ladybug file, or on a Neo4j server.

>>> import tempfile
>>> from alsobought import graph
>>> lines = {"order": [1, 1, 2], "customer": ["ann", "ann", "bo"], "product": ["tea", "jam", "tea"]}
>>> with tempfile.TemporaryDirectory() as folder:
...     _ = graph.load(lines, to=f"{folder}/shop.graph")
...     graph.query(f"{folder}/shop.graph", "MATCH (u:User) RETURN count(u) AS users").item()
...     graph.recommend(f"{folder}/shop.graph", customers="bo").select("name", "reason").rows()
2
[('jam', 'the most similar customer buys it')]
"""

from alsobought.graph.connection import Connection
from alsobought.graph.errors import GraphError
from alsobought.graph.exporting import export
from alsobought.graph.jaccard import neighbours, recommend
from alsobought.graph.loading import load
from alsobought.graph.querying import query
from alsobought.graph.targets import connect

__all__ = [
    "Connection",
    "GraphError",
    "connect",
    "export",
    "load",
    "neighbours",
    "query",
    "recommend",
]
