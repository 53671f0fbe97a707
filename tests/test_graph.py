"""Each test that takes `place` runs on a file and on a Bolt server, and on Neo4j if one is set."""

import csv
import io
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import ladybug
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import alsobought as ab
from alsobought import graph
from alsobought.graph import GraphError
from alsobought.graph.tables import ENDS, KEYS
from alsobought.runtime.feedback import progress_listener
from tests import bolt_server
from tests.shops import lines, skewed

NEO4J = os.environ.get("ALSOBOUGHT_TEST_NEO4J_URI")
SERVERS = ["bolt", *["neo4j"] * bool(NEO4J)]
SHOP = lines([(1, [10, 11]), (1, [10]), (2, [10, 12]), (3, [13]), (None, [11, 12])])
AWKWARD = ['O\'Neil "best"', "back\\slash", "`}) DETACH DELETE n //", "$name", "茶 🍵", "a,b\nc"]
DOCS = (Path(__file__).parents[1] / "docs" / "graph.md").read_text()


@dataclass
class Place:
    target: object
    database: str | None = None

    def load(self, data, **options):
        return graph.load(data, self.target, database=self.database, **options)

    def query(self, cypher, write=False, **parameters):
        return graph.query(self.target, cypher, parameters, database=self.database, write=write)

    def connect(self, **options):
        return graph.connect(self.target, database=self.database, **options)

    def contents(self):
        """Return every node and relationship, in a form that compares across databases."""
        with self.connect() as opened:
            rows = [
                [opened.plain(each) for each in row]
                for pattern in ("(a) RETURN a", "(a)-[r]->(b) RETURN a, r, b")
                for row in opened.run(f"MATCH {pattern}", {})[1]
            ]
        return sorted(json.dumps(row, sort_keys=True, default=_moment) for row in rows)

    @property
    def arguments(self):
        return [self.target, *(["--database", self.database] if self.database else [])]


def _moment(value):
    return str(value.to_native() if hasattr(value, "to_native") else value)


@pytest.fixture(scope="module")
def bolt(tmp_path_factory):
    with bolt_server.running(tmp_path_factory.mktemp("bolt")) as started:
        yield started


def _on_server(request, monkeypatch):
    if request.param == "bolt":
        started = request.getfixturevalue("bolt")
        for name, value in started.login.items():
            monkeypatch.setenv(name, value)
        yield Place(started.address, started.new_database())
        return
    place = Place(NEO4J, os.environ.get("ALSOBOUGHT_TEST_NEO4J_DATABASE"))
    assert place.query("MATCH (n) RETURN n LIMIT 1").is_empty(), (
        "these tests need an empty database"
    )
    yield place
    with place.connect(write=True) as opened:
        for pattern, gone in (("()-[x]->()", "DELETE"), ("(x)", "DETACH DELETE")):
            batch = f"MATCH {pattern} WITH x LIMIT 20000 {gone} x RETURN count(*) AS n"
            while graph.query(opened, batch, write=True).item():
                pass


@pytest.fixture(params=SERVERS)
def server(request, monkeypatch):
    yield from _on_server(request, monkeypatch)


@pytest.fixture(params=["file", *SERVERS])
def place(request, monkeypatch, tmp_path):
    if request.param == "file":
        yield Place(tmp_path / "shop.graph")
    else:
        yield from _on_server(request, monkeypatch)


@pytest.fixture
def filed(tmp_path):
    """Return a function that gives the contents of a fresh load into a file."""

    def contents(data, **options):
        fresh = Place(tmp_path / "fresh.graph")
        fresh.load(data, **options)
        return fresh.contents()

    return contents


def agrees(place, data, customers=None, k=10, n=10):
    with place.connect() as opened:
        near = graph.neighbours(opened, customers=customers, k=k)
        offers = graph.recommend(opened, customers=customers, k=k, n=n)
    exactly = {"check_exact": True}
    assert_frame_equal(near, ab.similar_customers(data, customers=customers, k=k), **exactly)
    expected = ab.collaborative_filtering(data, customers=customers, k=k, n=n)
    assert_frame_equal(offers, expected, **exactly)
    return offers


def test_instacart_100_is_loaded_whole_and_gives_the_kernels_rows(place, data):
    orders = ab.read_orders(data / "instacart_100")
    counts = dict(place.load(orders).select("label", "count").rows())
    assert (counts["User"], counts["ORDERED"], counts["CONTAINS"]) == (100, 1901, 19840)
    for name, count in counts.items():
        pattern = f"(:`{name}`)" if name in KEYS else f"()-[:`{name}`]->()"
        assert place.query(f"MATCH {pattern} RETURN count(*)").item() == count
    assert place.query("MATCH (o:`Order` {order_id: 2808127}) RETURN o").item().items() >= {
        ("order_number", 1),
        ("order_day_of_week", 2),
        ("order_hour_of_day", 14),
    }
    assert place.query(
        "MATCH (a:Aisle)<-[:IN_AISLE]-(p:Product {product_id: 1})-[:IN_DEPARTMENT]->(d:Department) "
        "RETURN p.product_name, a.aisle_id, a.aisle_name, d.department_id, d.department_name"
    ).rows() == [("Chocolate Sandwich Cookies", 61, "cookies cakes", 19, "snacks")]
    offers = agrees(place, orders)
    assert offers.filter(customer=4789)["score"].to_list() == [6, 5, 5, 5, 5, 5, 5, 4, 4, 4]


def test_a_sample_of_instacart_1689_gives_the_kernels_rows(place, data):
    orders = ab.read_orders(data / "instacart_1689")
    place.load(orders)
    agrees(place, orders, orders.customers.sample(25, seed=1).to_list())


@pytest.mark.parametrize("spell", [int, "c{}é".format], ids=["numbers", "text"])
def test_ties_and_short_lists_give_the_kernels_rows(place, spell):
    baskets = skewed(3, 60, 25, 2)
    shop = lines(
        [(spell(i % 23), basket) for i, basket in enumerate(baskets)] + [(spell(99), [77])]
    )
    place.load(shop)
    offers = agrees(place, shop, k=2, n=15)
    assert set(offers["source"]) == {"neighbours", "rules", "top_sellers"}
    agrees(place, shop, [spell(5), spell(2), f" {spell(5)}"], k=10**12, n=10**12)


def test_the_fallback_of_a_larger_shop_gives_the_kernels_rows(place):
    shop = lines([(i % 300, basket) for i, basket in enumerate(skewed(1, 1100, 400, 2))])
    place.load(shop)
    assert agrees(place, shop, [0, 1], k=1, n=300).height == 600


def test_the_fallback_leaves_out_habits(place):
    shop = lines([(0, "a"), (1, "a"), *[(2, "ax")] * 3, (3, "ax"), *[(None, "ab")] * 2])
    place.load(shop)
    offers = agrees(place, shop, [0], k=1, n=5)
    assert offers.select("product", "source").rows() == [("b", "rules"), ("x", "top_sellers")]


def test_ids_keep_their_spelling_and_their_sequence(place):
    long = [10**25 + 1, 9, 10**25]
    shop = {"order": ["007", "7", "8"], "customer": list(map(str, long)), "product": ["a"] * 3}
    place.load(shop)
    assert place.query("MATCH (o:`Order`) RETURN o.order_id AS id ORDER BY id")["id"].to_list() == [
        "007",
        "7",
        "8",
    ]
    with place.connect() as opened:
        near = graph.neighbours(opened, customers=long[0])
        assert near["neighbour"].to_list() == ["9", str(long[2])]
        assert graph.recommend(opened, customers=9).is_empty()


def test_unknown_and_respelled_customers(place, caplog):
    shop = lines([("Ann@example.com", "ab"), ("bo", "ac")])
    place.load(shop)
    agrees(place, shop, "ann@EXAMPLE.com")
    with place.connect() as opened:
        with pytest.raises(ab.UnknownCustomerError, match="'cy'"):
            graph.neighbours(opened, customers="cy")
        offers = graph.recommend(opened, customers=["cy", "bo"])
        assert "Unknown customer 'cy'" in caplog.text
    assert_frame_equal(offers, ab.collaborative_filtering(shop, customers=["cy", "bo"]))
    place.load(SHOP, replace=True)
    for asked in (["1.0", 77], ["x", 2], [2**70]):
        offers = graph.recommend(place.target, customers=asked, database=place.database)
        assert_frame_equal(offers, ab.collaborative_filtering(SHOP, customers=asked))


def test_data_with_no_customers_loads_the_part_that_it_has(place):
    counts = place.load([["tea", "jam"], ["tea"]], rules=True, min_count=5)
    assert counts.select("label", "count").rows() == [
        ("Order", 2),
        ("Product", 2),
        ("CONTAINS", 3),
        ("BOUGHT_WITH", 0),
    ]
    with pytest.raises(ab.InputError, match="no customers"):
        graph.recommend(place.target, customers=1, database=place.database)
    with pytest.raises(ab.InputError, match="needs customers"):
        place.load([["tea"]], similar=True)


def test_text_stays_text_and_gaps_stay_gaps(place):
    shop = {
        "order_id": [1, 1, 1, 2, 2, 2],
        "date": [datetime(2026, 3, 1, 9, 30)] * 3 + [None] * 3,
        "product_id": range(6),
        "product_name": AWKWARD,
        "aisle": ["it's", "it's", None, "x", "x", "x"],
    }
    place.load(pl.DataFrame(shop))
    for product, name in enumerate(ab.read_orders(pl.DataFrame(shop)).products["name"]):
        found = place.query("MATCH (p:Product {product_name: $n}) RETURN p.product_id", n=name)
        assert found.item() == product
    assert place.query(
        "MATCH (:Product)-[:IN_AISLE]->(a) RETURN a.aisle_id AS id, count(*) ORDER BY id"
    ).rows() == [("it's", 2), ("x", 3)]
    assert place.query(
        "MATCH (o:`Order`) RETURN o.order_date, o.order_day_of_week, o.order_hour_of_day "
        "ORDER BY o.order_id"
    ).rows() == [(datetime(2026, 3, 1, 9, 30), 7, 9), (None, None, None)]


def test_results_are_written_on_request(place):
    shop = ab.sample_shop(customers=30)
    place.load(shop, k=3, min_count=8)
    near = place.query(
        "MATCH (a)-[r:SIMILAR_TO]->(b) RETURN a.user_id, r.rank, b.user_id, r.jaccard, r.shared"
    )
    assert sorted(near.rows()) == ab.similar_customers(shop, k=3).drop("union").rows()
    rules = place.query(
        "MATCH (a)-[r:BOUGHT_WITH]->(b) "
        "RETURN [a.product_id], [b.product_id], r.count, r.support, r.confidence, r.lift, "
        "r.customers, r.adjusted_lift, r.strength"
    )
    expected = ab.association_rules(shop, min_count=8)
    columns = ("antecedents", "consequents", "count", "support", "confidence", "lift")
    columns += ("customers", "adjusted_lift", "strength")
    assert sorted(rules.rows()) == sorted(expected.select(columns).rows()) != []


def test_loading_twice_gives_the_same_graph_on_every_database(place, filed):
    shop = ab.sample_shop(customers=8)
    for replace in (False, False, True):
        place.load(shop, similar=True, rules=True, replace=replace)
        assert place.contents() == filed(shop, similar=True, rules=True)


def interrupted(load, label):
    def listen(step, _):
        if label in step:
            raise KeyboardInterrupt

    token = progress_listener.set(listen)
    try:
        with pytest.raises(KeyboardInterrupt):
            load()
    finally:
        progress_listener.reset(token)


def test_an_interrupted_load_leaves_the_old_file(tmp_path):
    place = Place(tmp_path / "it's [a] *.graph")
    place.load(SHOP)
    before = place.target.read_bytes()
    interrupted(lambda: place.load([["a", "b"]]), "CONTAINS")
    assert list(tmp_path.iterdir()) == [place.target] and place.target.read_bytes() == before
    with place.connect() as reader:
        place.load([["a", "b"]])
        assert graph.query(reader, "MATCH (p:Product) RETURN count(p)").item() == 4
    assert place.query("MATCH (p:Product) RETURN count(p)").item() == 2


def test_an_interrupted_load_on_a_server_is_noticed_and_can_be_run_again(server, filed):
    interrupted(lambda: server.load(SHOP), "CONTAINS")
    with pytest.raises(GraphError, match="interrupted"):
        graph.recommend(server.target, customers=1, database=server.database)
    server.load(SHOP)
    assert server.contents() == filed(SHOP)


def test_another_file_is_never_replaced(file, tmp_path):
    theirs = tmp_path / "theirs.lbug"
    with ladybug.Database(theirs) as database, ladybug.Connection(database) as connection:
        connection.execute("CREATE NODE TABLE Product (product_id INT64 PRIMARY KEY)")
    for path in (file("order,item\n1,a\n"), file("", "empty"), theirs):
        before = path.read_bytes()
        with pytest.raises(ab.OutputError, match="not overwritten"):
            graph.load(SHOP, path, replace=True)
        assert path.read_bytes() == before
    for path in (tmp_path, tmp_path / "no" / "shop.graph"):
        with pytest.raises(ab.OutputError, match="Cannot write"):
            graph.load(SHOP, path)


def test_a_file_that_cannot_be_opened_can_be_loaded_again(tmp_path):
    place = Place(tmp_path / "shop.graph")
    place.load(SHOP)
    with place.target.open("r+b") as file:
        file.write(b"LBUG\xff")  # the storage version of some later release
    (tmp_path / "shop.graph.wal").write_bytes(b"left by a writer that crashed")
    with pytest.raises(GraphError, match="load the orders again"):
        place.query("RETURN 1")
    place.load(SHOP)
    agrees(place, SHOP)


def test_a_server_grows_with_the_orders_and_loses_nothing_unasked(server, filed):
    server.load(SHOP.head(5), similar=True)
    before = server.contents()
    server.load(SHOP.head(5))
    for other in (SHOP, SHOP.head(1), lines([("ann", "ab")])):  # the first outdates SIMILAR_TO
        with pytest.raises(ab.OutputError, match="replace=True"):
            server.load(other)
    assert server.contents() == before
    more = pl.concat(
        [
            SHOP,
            SHOP.head(4).with_columns(pl.col("order_id") + 10),
            lines([(2, [11])]).with_columns(order_id=pl.lit(20, pl.Int64)),
        ]
    )
    server.load(more, similar=True)
    assert server.contents() == filed(more, similar=True)


def test_replace_mends_a_relationship_that_was_made_twice(server, filed):
    server.load(SHOP)
    twice = (
        "MATCH (u:User {user_id: 3})-[:BOUGHT]->(p) CREATE (u)-[:BOUGHT {alsobought: true}]->(p)"
    )
    server.query(twice, write=True)
    with pytest.raises(ab.OutputError, match="3 to 13"):
        server.load(SHOP)
    server.load(SHOP, replace=True)
    assert server.contents() == filed(SHOP)


def test_replace_removes_what_was_loaded(server, filed):
    for shop in (ab.sample_shop(customers=3), SHOP, SHOP.head(3), lines([("ann", "ab")]), [[1]]):
        server.load(shop, replace=True)
        assert server.contents() == filed(shop)
    dated = {"order": [1], "item": [1], "date": ["2026-03-01"]}
    server.load(dated)
    server.load([[1]], replace=True)
    assert server.contents() == filed([[1]])


def test_the_users_own_data_survives(server, filed):
    server.query(
        "CREATE (:User {name: 'no id'}), (:User {user_id: 1, name: 'shared'}), "
        "(:Product {product_id: 10, product_name: 'my name'}), "
        "(:User {user_id: 50})-[:ORDERED]->(:`Order` {order_id: 50})",
        write=True,
    )
    own = server.contents()
    server.load(SHOP)
    with server.connect() as opened:
        assert_frame_equal(graph.neighbours(opened), ab.similar_customers(SHOP))
    other = lines([(8, [20, 21])]).with_columns(order_id=7)
    server.load(other, replace=True)
    assert server.contents() == sorted(own + filed(other))

    server.query("MATCH (p:Product {product_id: 20}) CREATE (:Ad)-[:SHOWS]->(p)", write=True)
    for replace in (True, False):
        server.load([[5]], replace=replace)
    assert server.query("MATCH (:Ad)-[:SHOWS]->(p) RETURN p.product_name").item() == "20"


def test_keys_are_unique(place):
    place.load(ab.sample_shop(customers=1))
    for label, key in KEYS.items():
        taken = place.query(f"MATCH (n:`{label}`) RETURN n.{key} LIMIT 1").item()
        with pytest.raises(GraphError):
            place.query(f"CREATE (:`{label}` {{{key}: $key}})", write=True, key=taken)


def test_queries_are_read_only_unless_asked(place, tmp_path):
    place.load(SHOP)
    before = place.contents()
    changes = (
        "CREATE (:User {user_id: 9})",
        "MATCH (u:User) SET u.history_size = 0 RETURN u",
        "MATCH (u:User) DETACH DELETE u",
        "/* hidden */ drop constraint alsobought_user_id",
        f"COPY (RETURN 1) TO '{tmp_path}/out.csv'",
    )
    for write in (False, True):
        with place.connect(write=write) as opened:
            for change in changes:
                with pytest.raises(GraphError, match="write=True"):
                    graph.query(opened, change)
            assert graph.query(opened, "RETURN 'CREATE; $x' AS text;").item() == "CREATE; $x"
    with place.connect() as opened, pytest.raises(ab.OptionError, match="to connect"):
        graph.query(opened, changes[0], write=True)
    assert place.contents() == before
    place.query(changes[0], write=True)
    assert place.query("MATCH (u:User) RETURN count(u)").item() == 4


def test_any_result_can_be_written(place, tmp_path):
    place.load(SHOP)
    gap = "interval('1 day')" if isinstance(place.target, Path) else "duration('P1D')"
    table = place.query(
        "MATCH path = (u:User {user_id: 3})-[r:BOUGHT]->(p) "
        "RETURN u, r, path, date('2026-03-01') AS day, [1, 2] AS list, {a: 1.5} AS map, "
        f"{gap} AS gap, null AS nothing, sum(r.times) AS total"
    )
    row = table.row(0, named=True)
    assert row["u"] == {"_label": "User", "user_id": 3, "history_size": 1, "id_rank": 3}
    assert (row["r"], row["total"]) == ({"_label": "BOUGHT", "times": 1}, 1)
    assert [each["_label"] for each in json.loads(row["path"])] == ["User", "BOUGHT", "Product"]
    mixed = place.query("MATCH (n) RETURN n")
    assert {json.loads(each)["_label"] for each in mixed["n"]} == {"User", "Order", "Product"}
    empty = place.query("MATCH (u:User {user_id: 77}) RETURN u.user_id AS id")
    assert empty.is_empty()
    for suffix in ("csv", "jsonl", "parquet", "xlsx"):
        for each in (table, mixed, empty):
            ab.write_table(each, tmp_path / f"rows.{suffix}")


@pytest.mark.parametrize(
    ("cypher", "cause"),
    [
        ("MATCH (n RETURN n", "failed|refused"),
        (" // nothing", "no statement"),
        ("RETURN 1; RETURN 2", "several statements"),
        ("RETURN $who", "'who' has no value"),
        ("RETURN $huge", "failed|Cannot send"),
    ],
)
def test_a_bad_query_gets_one_line(place, cypher, cause):
    place.load([[1]])
    with pytest.raises(ab.AlsoboughtError, match=cause) as caught:
        place.query(cypher, **{"huge": 2**70} if "huge" in cypher else {})
    assert "\n" not in str(caught.value)


def test_a_bad_target_is_refused(cli, file, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        for target, cause in (
            (tmp_path / "missing", "no graph file"),
            (file("order,item\n"), "not a Ladybug database"),
            (f"bolt://{address}", "Cannot reach"),
            (f"http://{address}", "starts with http://"),
            (f"bolt://me:secret@{address}", "NEO4J_PASSWORD"),
            (f"bolt://{address}/shop", "no path"),
            (7, "give a file"),
        ):
            with pytest.raises(ab.AlsoboughtError, match=cause) as caught:
                graph.query(target, "RETURN 1", write=True)
            assert "secret" not in str(caught.value)
        said = cli("graph", "query", f"neo4j://{address}", "RETURN 1", status=2).stderr
        assert said.startswith("Error: Cannot reach") and said.count("\n") == 1
    with pytest.raises(ab.OptionError, match="for a server"):
        graph.load(SHOP, tmp_path / "shop.graph", database="shop")
    assert not (tmp_path / "missing").exists()


def test_a_wrong_login_or_database_gets_one_message(bolt, cli, monkeypatch):
    address, login = bolt.address, bolt.login
    wrong = os.environ | login | {"NEO4J_PASSWORD": "not-the-password"}
    said = cli("graph", "query", address, "RETURN 1", env=wrong, status=2).stderr
    assert said.count("\n") == 1 and "NEO4J_PASSWORD" in said and "not-the-password" not in said
    monkeypatch.delenv("NEO4J_PASSWORD", raising=False)
    with pytest.raises(GraphError, match="needs a user name"):
        graph.query(address, "RETURN 1")
    for name, value in login.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(GraphError, match="nowhere"):
        graph.load(SHOP, address, database="nowhere")
    routed = address.replace("bolt://", "neo4j://")
    assert graph.query(routed, "RETURN 1", database=bolt.new_database()).item() == 1


def test_a_missing_extra_is_named(bolt, monkeypatch, tmp_path, capsys):
    from alsobought.cli.tour import tour

    monkeypatch.setitem(sys.modules, "ladybug", None)
    monkeypatch.setitem(sys.modules, "neo4j", None)
    for target, extra in ((tmp_path / "shop.graph", "graph"), (bolt.address, "neo4j")):
        with pytest.raises(ab.MissingExtraError, match=rf"\[{extra}\]"):
            graph.load(SHOP, target)
    assert "neo4j-admin" in graph.export(SHOP, tmp_path)
    log = ab.runtime.feedback.log
    level = log.level
    try:
        tour({"sample": 200})
    finally:
        log.setLevel(level)
    assert '".[graph]"' in capsys.readouterr().out


def test_the_demo_ends_in_cypher(cli):
    assert re.search(r"MATCH .* aisle +orders\n.*needs no server", cli("demo").stdout, re.S)


def test_the_export_holds_the_same_graph(cli, tmp_path, filed):
    shop = ab.sample_shop(customers=4).with_columns(
        product_name=pl.col("product_name") + ' "x",\n=y',
        order_id="A" + pl.col("order_id").cast(str),
    )
    shop.write_parquet(tmp_path / "shop.parquet")
    folder = tmp_path / "new" / "an import"
    done = cli("graph", "export", tmp_path / "shop.parquet", "-o", folder, "--similar", "--rules")
    command = shlex.split(done.stdout)
    assert command[:5] == ["neo4j-admin", "database", "import", "full", "neo4j"]

    # Read the files as the header format in Neo4j's manual says.
    types = {"long": int, "double": float, "string": str, "localdatetime": datetime.fromisoformat}
    nodes, found, breaks = {}, [], False
    for kind, label, path in re.findall(r"--(nodes|relationships)=(\w+)=(.*)", "\n".join(command)):
        header, *rows = csv.reader(io.StringIO(Path(path).read_text()))
        assert header[-1] == "alsobought:boolean" and {row[-1] for row in rows} <= {"true"}
        if kind == "nodes":
            header[0] = re.sub(rf":ID\({label}\)\{{id-type:(\w+)\}}", r":\1", header[0])
        else:
            assert header[:2] == [f":START_ID({ENDS[label][0]})", f":END_ID({ENDS[label][1]})"]
        for row in rows:
            breaks |= any("\n" in cell for cell in row)
            cells = [(*name.split(":"), cell) for name, cell in zip(header, row, strict=True)]
            each = {"_label": label} | {n: types[t](v) for n, t, v in cells[:-1] if n and v}
            if kind == "nodes":
                nodes[label, row[0]] = each
                found.append([each])
            else:
                found.append([nodes[ENDS[label][0], row[0]], each, nodes[ENDS[label][1], row[1]]])
    assert sorted(json.dumps(row, sort_keys=True, default=str) for row in found) == filed(
        shop, similar=True, rules=True
    )
    assert ("--multiline-fields=true" in command) == breaks
    assert (folder / "constraints.cypher").read_text().count("IS UNIQUE;") == len(KEYS)


def test_an_export_never_overwrites_its_input(file, tmp_path):
    path = file("order,item\n1,a\n", "nodes_Order.csv")
    for folder in (tmp_path, path, tmp_path / "a,b"):
        with pytest.raises(ab.OutputError):
            graph.export(path, folder)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "order,item\n1,a\n"


def test_the_commands(cli, place, file):
    shop = file(SHOP.write_csv())
    assert "relationship,CONTAINS,8" in cli("graph", "load", shop, "--to", *place.arguments).stdout
    expected = ab.collaborative_filtering(SHOP, customers=1, n=2).write_ndjson()
    asked = (*place.arguments, "--customer", 1, "-n", 2)
    assert cli("graph", "recommend", *asked, "--format", "jsonl").stdout == expected
    shown = cli("graph", "recommend", *asked, "--show-query")
    flags = shlex.split(shown.stderr.partition("TARGET -")[2])
    copied = cli("graph", "query", *place.arguments, "-", *flags, input=shown.stdout)
    assert copied.stdout.splitlines()[1].startswith("12,12,1,")


def test_parameters_and_tables_on_the_command_line(cli, tmp_path):
    graph.load(SHOP, tmp_path / "g.csv")
    given = {"a": "7", "b": "007", "c": '"7"', "d": "[1, 2]", "e": "0.5", "f": "12E3", "g": "[x=y"}
    flags = [part for name, value in given.items() for part in ("-p", f"{name}={value}")]
    cypher = "RETURN " + ", ".join(f"${name} AS {name}" for name in given)
    row = json.loads(
        cli("graph", "query", tmp_path / "g.csv", cypher, *flags, "--format", "jsonl").stdout
    )
    assert list(row.values()) == [7, "007", "7", [1, 2], 0.5, "12E3", "[x=y"]
    odd = "MATCH (u:User) RETURN u, 'many' AS count, [1] AS names, 0.5 AS antecedents"
    assert "many" in cli("graph", "query", tmp_path / "g.csv", odd, "--format", "table").stdout
    cli("graph", "neighbors", tmp_path / "g.csv", "-o", tmp_path / "g.csv", status=2)


def test_ctrl_c_stops_a_query_that_would_never_end(tmp_path):
    graph.load(ab.sample_shop(customers=20), tmp_path / "shop.graph")
    endless = (
        "MATCH (a:`Order`), (b:`Order`), (c:`Order`), (d:`Order`), (e:`Order`), (f:`Order`) "
        "RETURN max(a.order_id + b.order_id + c.order_id + d.order_id + e.order_id + f.order_id)"
    )
    script = (
        "import os, sys, threading; from alsobought import graph; g = graph.connect(sys.argv[1]); "
        f"threading.Timer(0.3, os.kill, (os.getpid(), {signal.SIGINT:d})).start(); "
        "graph.query(g, sys.argv[2])"
    )
    command = [sys.executable, "-c", script, tmp_path / "shop.graph", endless]
    assert (
        "KeyboardInterrupt"
        in subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    )


def test_the_queries_in_the_docs(place):
    shop = ab.sample_shop(customers=60)
    place.load(shop, similar=True, rules=True)
    queries = re.findall(r"```cypher\n(.*?)```", DOCS, re.S)
    assert len(queries) >= 5
    values = {"customer": 1001, "name": "Spaghetti"}
    for cypher in queries:
        assert place.query(cypher, **{n: v for n, v in values.items() if f"${n}" in cypher}).height


def test_the_examples_in_the_docs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ab.sample_shop(customers=60).write_csv("orders.csv")
    commands = re.findall(r"^alsobought (graph .*shop\.graph.*)", DOCS, re.M)
    assert len(commands) >= 3
    for command in commands:
        assert cli(*shlex.split(command)).stdout
    for code in re.findall(r"```python\n(.*?)```", DOCS, re.S):
        exec(code, names := {})
    assert names["offers"].height == 10
