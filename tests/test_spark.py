"""Spark against the local functions, on one cluster of two executor processes on loopback."""

import logging
import os
import re
import signal
import threading
import time
from contextlib import nullcontext
from contextvars import copy_context
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import alsobought as ab
from alsobought import spark as on_spark
from alsobought.cli import commands
from alsobought.errors import on_command_line
from alsobought.spark import itemsets, sessions, sizes

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:pyspark")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # these jobs end before tuning pays
    settings = {
        "spark.local.dir": folder,
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.shuffle.io.maxRetries": 0,
        "spark.locality.wait": 0,
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
    }
    with sessions.started("local-cluster[2,1,1024]", settings) as session:
        yield session


@pytest.fixture
def spread(spark, tmp_path):
    """Return a function that puts a table on the cluster, shuffled over some files."""

    def put(table, files=3):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        shuffled = table.sample(fraction=1, shuffle=True, seed=files)
        for i, part in enumerate(shuffled.iter_slices(-(-table.height // files))):
            part.write_parquet(folder / f"{i}.parquet")
        return spark.read.parquet(str(folder))

    return put


def instacart(folder, separator=","):
    def read(pattern):
        return pl.read_csv(next(folder.glob(pattern)), separator=separator)

    orders = read("orders*").select("order_id", "user_id", "order_dow")
    return read("order_products*").select("order_id", "product_id").join(orders, "order_id")


@pytest.fixture(scope="module")
def lines(data):
    return instacart(data / "instacart_1689")


@pytest.fixture(scope="module")
def retail(data):
    """As a shop keeps them, and all as text: returns, guests, and ids such as 17850.0."""
    return pl.read_csv(data / "online_retail.csv.gz", infer_schema=False)


@pytest.fixture(scope="module")
def groceries(data):
    baskets = [line.split(",") for line in (data / "groceries.csv").read_text().splitlines()]
    return pl.DataFrame({"items": baskets})


def same(function, table, frame, *, empty=False, **options):
    """Check every row, value and type, in sequence."""
    expected = getattr(ab, function)(table, **options)
    found = pl.DataFrame(getattr(on_spark, function)(frame, **options).toArrow())
    assert expected.is_empty() == empty
    assert_frame_equal(found, expected, check_exact=True)
    return found


@pytest.mark.parametrize("files", [1, 7])
def test_rules_of_any_size_under_several_partitionings(lines, spread, files, monkeypatch):
    frame = spread(lines, files)
    if files > 1:
        monkeypatch.setattr(sizes, "BUCKET_LINES", 21_000)
        monkeypatch.setattr(sizes, "SEARCH_ITEMS", 150_000)
        frame = frame.repartition(5, "product_id")
    same("association_rules", lines, frame, min_count=45, max_size=None, max_consequents=2)


def test_rules_from_a_shops_own_export(retail, spread):
    frame = spread(retail)
    rules = same("association_rules", retail, frame, min_count=100, keep_fees=True)
    assert rules.height == 2 * 8106
    options = {"max_basket": 40, "min_orders": 2, "level": "family", "exclude": "POSTAGE"}
    rules = same("association_rules", retail, frame, **options)
    assert "POSTAGE" not in rules["antecedent_names"].explode()


def test_pairs_that_avoid_each_other(lines, spread):
    assert 0 in same("association_rules", lines, spread(lines), max_lift=0.5)["count"]


def test_rules_around_a_best_seller_and_others(lines, spread, data):
    options = {
        "products": data / "instacart_1689" / "products.csv",
        "antecedent": ["Banana", "*hummus*"],
        "exclude": "Limes",
        "min_confidence": "5%",
        "non_redundant": True,
        "min_customers": 12,
    }
    same("association_rules", lines, spread(lines), min_count=15, max_size=3, **options)


def test_the_top_rules_between_aisles(lines, spread, data):
    products = data / "instacart_1689" / "products.csv"
    same(
        "association_rules",
        lines,
        spread(lines),
        top=15,
        significant=True,
        exclude="department:7",
        level="aisle",
        across="department",
        products=products,
    )


def test_segments_large_and_small_in_a_period(retail, spread):
    options = {"since": "2011-06-01", "min_orders": 2, "min_support": 0.02, "min_count": 4}
    rules = same("association_rules", retail, spread(retail), by="Country", **options)
    assert rules["Country"].n_unique() > 5


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 13_492),
        ({"max_size": 2, "top": 2000}, 2000),
        ({"kind": "closed", "min_size": 2, "max_size": 4}, None),
        ({"kind": "maximal"}, None),
    ],
)
def test_itemsets_from_a_column_of_baskets(groceries, spread, options, count):
    found = same("frequent_itemsets", groceries, spread(groceries), min_count=10, **options)
    assert count in (None, found.height)


def test_an_empty_result_has_its_columns(groceries, spread):
    same("association_rules", groceries, spread(groceries), empty=True, min_count=3000)


def test_neighbours_of_everyone(lines, spread, monkeypatch):
    monkeypatch.setattr(sizes, "BLOCK_LINES", 80_000)
    same("similar_customers", lines, spread(lines, 4), k=12)


def test_neighbours_of_a_few(retail, spread):
    options = {"customers": ["17850", 12347, 12349.0], "exclude": "*HEART*"}
    same("similar_customers", retail, spread(retail), **options)


def test_recommendations_for_everyone(retail, spread):
    options = {"k": 3, "exclude": "POSTAGE"}
    result = on_spark.collaborative_filtering(spread(retail, 2), **options)
    offers = pl.DataFrame(result.toArrow())
    assert_frame_equal(offers, ab.collaborative_filtering(retail, **options), check_exact=True)
    # Two steps need the neighbours, and Spark must not search for them twice.
    assert "ReusedExchange" in result._jdf.queryExecution().executedPlan().toString()
    assert set(offers["source"]) == {"neighbours", "rules"}


def test_recommendations_for_a_few_and_for_a_cart(lines, spread):
    frame = spread(lines)
    same("collaborative_filtering", lines, frame, customers=[7, "nobody", 1], cart=24852, n=400)
    same("collaborative_filtering", lines, frame, cart=[24852, 13176])


def awkward_shop():
    """Text ids in several spellings, a status on an order's first line only, and many ties."""
    rng = np.random.default_rng(0)
    rows = []
    for order in range(400):
        who = int(rng.integers(60))
        customer = [f"{who:03}", f"{who}.0", f"É{who}", f"user{who}@shop.org", "guest"][who % 5]
        status = "cancelled" if order % 9 == 0 else "paid"
        for line, product in enumerate(rng.integers(12, size=rng.integers(1, 5)).tolist()):
            name = f"Tea {product}" if (order + line) % 4 else f" TEA {product}"
            spelt = f"USER{who}@shop.org" if who % 5 == 3 and order < 20 else customer
            rows.append((f" A{order}"[line % 2 :], spelt, name, None if line else status))
    return pl.DataFrame(rows, ["order.id", "customer", "product name", "status"], orient="row")


def test_text_ids_and_ties(spread):
    shop = awkward_shop()
    frame = spread(shop, 5)
    same("association_rules", shop, frame, min_count=2, max_size=3, sort="confidence", top=50)
    near = same("similar_customers", shop, frame, k=4)
    assert near.select("customer", "jaccard").is_duplicated().any()
    assert {"005", "6.0", "É7"} <= set(near["customer"])
    excluded = [f"Tea {product}" for product in range(11)]  # some customers have nothing left
    assert same("similar_customers", shop, frame, exclude=excluded)["customer"].n_unique() < 48
    offers = same("collaborative_filtering", shop, frame, k=2, min_neighbours=2)
    assert "rules" in set(offers["source"])


def test_ids_too_long_for_a_long_lose_no_digit(spark):
    big = [2**63 + 1, 2**63 + 2]
    frame = spark.createDataFrame([(1, str(each)) for each in big], "order_id int, sku string")
    [pair] = on_spark.frequent_itemsets(frame, min_size=2).collect()
    assert pair.products == big


def test_a_best_seller_makes_no_large_task(lines):
    """The shuffle's own arithmetic, which needs no cluster."""
    more = lines.unique("order_id").sort("order_id").gather_every(25)
    orders = ab.read_orders(pl.concat([lines, more.with_columns(product_id=pl.lit(24852, int))]))
    assert orders.order_counts.max() > len(orders) / 6
    counts = orders.order_counts[orders.by_popularity]
    spans = itemsets.task_spans(counts, len(orders), slots=16)
    loads = [len(items) for _, (_, items) in itemsets.parcels(orders.baskets, orders.ranks, spans)]
    assert len(loads) == 32
    assert loads[0] < 1.5 * np.mean(loads)
    assert max(loads) < 2 * np.mean(loads)
    assert max(loads) < lines.height / 2


def executor_pids(spark):
    """Ask tasks which process started their Python, so that only our own can be killed."""

    def parents(batches):
        import pyarrow

        status = Path(f"/proc/{os.getppid()}/status").read_text()
        pid = int(status.partition("PPid:")[2].split()[0])
        return (pyarrow.record_batch({"pid": [pid]}) for _ in batches)

    found = spark.range(8, numPartitions=8).mapInArrow(parents, "pid long").collect()
    return {row.pid for row in found}


def test_an_executor_is_killed_mid_job(spark, lines, spread, monkeypatch, caplog):
    monkeypatch.setattr(sizes, "BUCKET_LINES", 50_000)
    pids, tracker = executor_pids(spark), spark.sparkContext.statusTracker()
    assert len(pids) == 2
    victim, killed = pids.pop(), threading.Event()

    def kill_once_work_is_under_way():
        for _ in range(20_000):
            stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
            if any(stage.numActiveTasks for stage in stages):
                os.kill(victim, signal.SIGKILL)
                return killed.set()
            time.sleep(0.002)
        return None

    class Trigger(logging.Handler):
        def emit(self, record):
            # By now the victim holds shuffle files and cached baskets that are still needed.
            if record.getMessage().startswith("Read "):
                threading.Thread(target=kill_once_work_is_under_way, daemon=True).start()

    expected, frame = ab.association_rules(lines, min_count=20), spread(lines)
    log = logging.getLogger("alsobought")
    monkeypatch.setattr(log, "handlers", [Trigger()])
    with caplog.at_level(logging.INFO, "alsobought"):
        rules = on_spark.association_rules(frame, min_count=20)
    assert killed.is_set()
    assert_frame_equal(pl.DataFrame(rules.toArrow()), expected, check_exact=True)
    assert victim not in executor_pids(spark)


def test_the_session_is_left_as_it_was(spark, lines, spread):
    frame = spread(lines.head(50_000)).cache()
    frame.count()

    def state():
        cached = spark.sparkContext._jsc.getPersistentRDDs().keySet()
        return spark.conf.getAll, set(cached), frame.storageLevel, spark.catalog.listTables()

    before = state()
    on_spark.collaborative_filtering(frame, cart=24852)
    with pytest.raises(ab.LimitError, match="more than 100 "):
        on_spark.frequent_itemsets(frame, min_count=2, max_size=1, max_results=100)
    assert state() == before
    frame.unpersist()


def test_what_reaches_the_driver_does_not_grow_with_the_lines(lines, spread, monkeypatch):
    collect, received = type(spread(lines.head(1))).collect, []

    def counting(frame):
        rows = collect(frame)
        received[-1] += sum(len(row.body) for row in rows)
        return rows

    few = lines.filter(pl.col("product_id") < 300)
    many = pl.concat(few.with_columns(pl.col("order_id") + i * 10**7) for i in range(100))
    for table in (few, many):
        frame = spread(table)
        received.append(0)
        with monkeypatch.context() as patch:
            patch.setattr(type(frame), "collect", counting)
            on_spark.association_rules(frame, min_support=0.002)
    assert 0 < received[1] < 2 * received[0]


@pytest.mark.parametrize(
    "options", [{"sample": 5}, {"seed": 0}, {"threads": 2}, {"fill_down": True}, {"sheet": "a"}]
)
@pytest.mark.parametrize("function", ["association_rules", "collaborative_filtering"])
def test_an_option_for_one_machine_is_refused_by_name(spark, function, options):
    with pytest.raises(ab.OptionError, match=f"{next(iter(options))} does not work on Spark"):
        getattr(on_spark, function)(spark.range(1), **options)


def test_bad_input_gets_the_local_errors(spark):
    def frame(*rows):
        return spark.createDataFrame(
            pl.DataFrame(rows, ["order", "customer", "product"], orient="row").to_arrow()
        )

    with pytest.raises(ab.InputError, match="Expected a Spark DataFrame, and found str"):
        on_spark.association_rules("orders.csv")
    with pytest.raises(ab.InputError, match="has no order lines"):
        on_spark.association_rules(frame((1, "ann", "tea")).limit(0))
    with pytest.raises(ab.InputError, match="no product column"):
        on_spark.association_rules(spark.range(5))
    with pytest.raises(ab.InputError, match="order 1 has both 'ann' and 'bo'"):
        on_spark.association_rules(frame((1, "ann", "tea"), (1, "bo", "jam")))
    with pytest.raises(ab.UnknownCustomerError, match=r"'cy'.*look like 'ann'"):
        on_spark.similar_customers(frame((1, "ann", "tea")), customers="cy")


@pytest.fixture(scope="module")
def model(lines, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "shop.model"
    ab.fit(lines.filter(pl.col("user_id").rank("dense") <= 300), method="neighbours").save(path)
    return path


def test_a_model_scores_customers_and_carts(spark, model):
    loaded = ab.load(model)
    customers = [*loaded.orders.customers, 999_999, None]
    carts = [[24852, 13176][: i % 3] for i in range(len(customers))]
    asked = pl.DataFrame({"visit": range(len(carts)), "user_id": customers, "cart": carts})
    frame = spark.createDataFrame(asked.to_arrow()).repartition(3)
    for options in ({"n": 5, "exclude": 21137}, {"kind": "again"}):
        found = pl.DataFrame(on_spark.recommend(model, frame, **options).toArrow())
        found = found.sort("visit", "rank")
        assert_frame_equal(found.drop("visit"), loaded.recommend_all(customers, carts, **options))
        assert found["customer"].to_list() == [customers[visit] for visit in found["visit"]]
    with pytest.raises(ab.InputError, match="no customer and no cart"):
        on_spark.recommend(loaded, spark.range(1))
    with pytest.raises(ab.OptionError, match="kind is 'old'"):
        on_spark.recommend(loaded, frame, kind="old")


def test_the_examples_in_the_manual(spark, lines, model, tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "spark.md").read_text()
    lines.head(20_000).write_parquet(tmp_path / "lines")
    (tmp_path / "shop.model").write_bytes(model.read_bytes())
    scope = {"spark": spark}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example.replace("/lake", str(tmp_path)), scope)
    assert pl.read_parquet(tmp_path / "rules" / "*.parquet").height
    assert scope["offers"].count() == 10


def test_the_command_line(cli, lines, tmp_path):
    source, target = tmp_path / "lines.parquet", tmp_path / "offers"
    lines.head(20_000).write_parquet(source)
    done = cli("recommend", source, "--spark", "local[1]", "-n", 3, "-o", f"file://{target}")
    expected = ab.collaborative_filtering(source, n=3)
    assert_frame_equal(pl.read_parquet(target / "*.parquet"), expected)
    assert f"Wrote {expected.height:,} rows" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rules x --spark local", "Name it with -o"),
        ("rules x --spark local -o .", "replaces nothing"),
        ("itemsets x --spark local -o sets.csv", "folder of Parquet files"),
        ("rules x --spark nowhere -o new", "The master is 'nowhere'"),
        ("neighbours x --spark local -o new --threads 2", "--threads does not work on Spark"),
        ("recommend x --spark local -o new --kind again", "--kind needs a model"),
    ],
)
def test_the_command_line_refuses_before_it_starts_spark(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ab.AlsoboughtError, match=message):
        in_process(*arguments.split())


def in_process(*arguments):
    def run():
        on_command_line.set(True)
        commands.alsobought.main([*map(str, arguments), "--quiet"], standalone_mode=False)

    copy_context().run(run)


def test_the_command_line_with_a_model(spark, model, tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "started", lambda *_: nullcontext(spark))  # the shared cluster
    in_process("recommend", model, "--spark", "local", "-n", 2, "-o", tmp_path / "all")
    found = pl.read_parquet(tmp_path / "all" / "*.parquet")
    assert_frame_equal(found, ab.load(model).recommend_all(n=2))
    with pytest.raises(ab.InputError, match=r"Cannot read .*does not exist"):
        in_process("recommend", model, tmp_path / "no", "--spark", "local", "-o", tmp_path / "new")
    assert not (tmp_path / "new").exists()
