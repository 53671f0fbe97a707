"""A graph on a server that speaks Bolt, through Neo4j's driver."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alsobought.errors import AlsoboughtError, OptionError, option
from alsobought.graph.connection import Connection, Result
from alsobought.graph.errors import GraphError, needs_write
from alsobought.graph.tables import MARK
from alsobought.graph.values import element
from alsobought.runtime.extras import need

# A node with this label exists from a load's first change to its last.
UNFINISHED = "AlsoboughtUnfinishedLoad"
_PATIENCE = 10  # seconds
_LOGIN = "NEO4J_USERNAME and NEO4J_PASSWORD"


class Server(Connection):
    def __init__(self, address: str, database: str | None, *, write: bool) -> None:
        self._neo4j = neo4j = need("neo4j", "neo4j")
        self.name, self.writable, self._database = address, write, database
        password = os.environ.get("NEO4J_PASSWORD")
        self._has_login = bool(password)
        try:
            self._driver = neo4j.GraphDatabase.driver(
                address,
                auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
                connection_timeout=_PATIENCE,
                connection_acquisition_timeout=_PATIENCE,
                max_transaction_retry_time=_PATIENCE,
                telemetry_disabled=True,
                warn_notification_severity="OFF",
            )
        except (ValueError, neo4j.exceptions.ConfigurationError):
            raise OptionError(
                f"{address} is not a server's address. Give one such as bolt://localhost:7687."
            ) from None
        # With no handler at all, Python would print the driver's notices and its failed tries.
        self._silencer = logging.NullHandler()
        logging.getLogger("neo4j").addHandler(self._silencer)
        try:
            self.run("RETURN 1", {})
        except BaseException:
            self.close()
            raise

    def run(self, cypher: str, parameters: dict[str, Any], *, write: bool = False) -> Result:
        mode = self._neo4j.WRITE_ACCESS if write else self._neo4j.READ_ACCESS
        with (
            self._explained(),
            self._driver.session(
                database=self._database,
                default_access_mode=mode,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session,
        ):
            if write:  # with no transaction around it, since `CALL ... IN TRANSACTIONS` allows none
                result = session.run(cypher, parameters)
                return list(result.keys()), result.values()
            # Not every server enforces the access mode, so the transaction is never committed.
            transaction = session.begin_transaction()
            result = transaction.run(cypher, parameters)
            found = list(result.keys()), result.values()
            changed = result.consume().counters.contains_updates
            transaction.rollback()
            if changed:
                raise needs_write()
            return found

    def change(self, cypher: str, **parameters: Any) -> None:
        """Run a statement that is safe to repeat, and let the driver retry passing failures."""
        with self._explained():
            self._driver.execute_query(cypher, parameters, database_=self._database)

    def plain(self, value: Any) -> Any:
        types = self._neo4j.graph
        if isinstance(value, types.Path):
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return [value.start_node, *(each for step in steps for each in step)]
        if isinstance(value, types.Node | types.Relationship):
            label = ":".join(sorted(value.labels)) if isinstance(value, types.Node) else value.type
            return element(label, dict(value) | {MARK: None})
        if isinstance(value, self._neo4j.time.Duration):
            return value.iso_format()
        return value.to_native() if hasattr(value, "to_native") else value

    def loaded(self, label: str) -> bool:
        if self.unfinished():
            raise GraphError(
                f"A load into {self.name} is running or was interrupted, so answers would be "
                "wrong. Wait for it, or run it again."
            )
        return bool(
            self.run(f"MATCH (n:`{label}`) WHERE n.{MARK} IS NOT NULL RETURN 1 LIMIT 1", {})[1]
        )

    def unfinished(self) -> bool:
        return bool(self.run(f"MATCH (n:{UNFINISHED}) RETURN 1 LIMIT 1", {})[1])

    def close(self) -> None:
        self._driver.close()
        logging.getLogger("neo4j").removeHandler(self._silencer)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        errors = self._neo4j.exceptions
        try:
            yield
        except AlsoboughtError:
            raise
        except errors.AuthError:
            raise GraphError(
                f"{self.name} refused the user name or password. Check {_LOGIN}."
                if self._has_login
                else f"{self.name} needs a user name and password. Set {_LOGIN}."
            ) from None
        except errors.Neo4jError as error:
            raise self._refusal(error.code or "", error.message or "") from None
        except (errors.DriverError, OSError) as error:
            raise self._unreachable(error) from None
        except (ValueError, TypeError, OverflowError) as error:
            if "resolve" in str(error):
                raise self._unreachable(error) from None
            raise GraphError(f"Cannot send the query to {self.name}: {error}") from None

    def _unreachable(self, error: Exception) -> GraphError:
        cause = str(error).strip().rpartition("\n")[2].rstrip(". ")
        cause = cause.partition("(reason ")[2].removesuffix(")") or cause
        return GraphError(
            f"Cannot reach {self.name}: {cause}. Check that the server is running, and that this "
            "is its Bolt address."
        )

    def _refusal(self, code: str, message: str) -> GraphError:
        if code.endswith("AccessMode"):
            return needs_write()
        gist = message.partition("\n")[0].rstrip(". ")
        hint = f" Name one that exists with {option('database')}." * (".Database." in code)
        return GraphError(f"{self.name} refused: {gist}.{hint}")
