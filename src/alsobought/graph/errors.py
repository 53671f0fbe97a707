"""The errors that only a graph has."""

from alsobought.errors import AlsoboughtError, option


class GraphError(AlsoboughtError):
    """A graph database cannot be reached, or refuses a query."""


def needs_write() -> GraphError:
    return GraphError(
        "The query would change the graph, and queries are read-only. "
        f"If that is meant, give {option('write', True)}."
    )
