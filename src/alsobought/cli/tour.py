"""The tour that `demo` gives."""

from pathlib import Path
from typing import Any

import polars as pl
from rich.padding import Padding

import alsobought as ab
from alsobought.cli.excerpts import each_pair_once
from alsobought.cli.printable import printable
from alsobought.cli.tables import console, result_grid
from alsobought.runtime.feedback import log
from alsobought.runtime.scratch import scratch_folder

_CYPHER = """\
MATCH (:Product {product_name: $name})<-[:CONTAINS]-(o:`Order`),
      (o)-[:CONTAINS]->(p:Product)-[:IN_AISLE]->(a:Aisle)
WHERE p.product_name <> $name
RETURN a.aisle_name AS aisle, count(DISTINCT o) AS orders
ORDER BY orders DESC, aisle LIMIT 5"""


def tour(selection: dict[str, Any]) -> None:
    terminal = console()
    log.setLevel("WARNING")

    def stop(title: str, command: str, table: pl.DataFrame, remark: str) -> None:
        terminal.print(f"\n{title}", style="bold")
        terminal.print(f"$ alsobought {command}\n", style="cyan")
        terminal.print(Padding(result_grid(table, {}), (0, 0, 1, 2), expand=False))
        terminal.print(printable(remark))

    orders = ab.read_orders(ab.sample_shop(), **selection)
    terminal.print("A tour of alsobought", style="bold")
    terminal.print(f"The shop is a synthetic grocer: {orders.totals()}.")
    rules = ab.association_rules(orders, across="aisle", significant=True)
    if rules.is_empty():
        terminal.print("That selection leaves too few orders for a tour. Try a wider one.")
        return

    rules = each_pair_once(rules).head(6)
    best = rules.row(0, named=True)
    stop(
        "1. What sells together",
        "rules orders.csv --across aisle --significant",
        rules,
        f"Of the orders with {best['antecedent_names'][0]}, {best['confidence']:.0%} also have "
        f"{best['consequent_names'][0]}: {best['lift']:.0f} times the usual rate. Strength is the "
        "lift that is left after allowing for large baskets, one customer's habits, and luck.",
    )

    customer = orders.customers[0]
    neighbours = ab.similar_customers(orders, customers=customer)
    if not neighbours.is_empty():
        nearest = neighbours.row(0, named=True)
        stop(
            f"2. Who shops like customer {customer}",
            f"neighbours orders.csv --customer {customer} -k 5",
            neighbours.head(5),
            f"Customers {customer} and {nearest['neighbour']} have bought {nearest['union']} "
            f"different products between them, and share {nearest['shared']}.",
        )
    stop(
        "3. What to offer them",
        f"recommend orders.csv --customer {customer} -n 5",
        ab.collaborative_filtering(orders, customers=customer, n=5),
        "These are products that their neighbours buy and they never have.",
    )
    stop(
        "4. What to offer a guest",
        "recommend orders.csv --cart Spaghetti -n 5",
        ab.collaborative_filtering(orders, cart="Spaghetti", n=5),
        "With no history to go on, rules on the cart fill the list.",
    )
    try:
        aisles = _ask_the_graph(orders)
    except ab.MissingExtraError:
        terminal.print("\n5. Your own questions, in Cypher", style="bold")
        terminal.print(
            'With pip install ".[graph]", the tour ends with a query on the orders as a graph in '
            'one file. Of the other extras, "neo4j" loads that graph into a Neo4j server, "web" '
            'adds the check-out service and the explorer, and "spark" runs on a cluster.'
        )
    else:
        stop(
            "5. Your own questions, in Cypher",
            "graph load orders.csv --to shop.graph\n"
            f"$ alsobought graph query shop.graph --param name=Spaghetti '\n{_CYPHER}'",
            aisles,
            "These are the aisles that orders with Spaghetti also visit. The graph is one file, "
            "and needs no server.",
        )
    terminal.print("\nNow try your own orders", style="bold")
    terminal.print("$ alsobought inspect your-export.csv", style="cyan")


def _ask_the_graph(orders: "ab.Orders") -> pl.DataFrame:
    from alsobought import graph

    with scratch_folder() as folder:
        graph.load(orders, to=Path(folder, "shop.graph"))
        return graph.query(Path(folder, "shop.graph"), _CYPHER, {"name": "Spaghetti"})
