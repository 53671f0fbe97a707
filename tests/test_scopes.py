"""Families, scopes, exclusions, and the other ways to choose what a job covers."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import alsobought as ab
from alsobought import graph, web
from alsobought.mining.scope import groups_of
from tests.shops import rule_counts


@pytest.fixture(scope="module")
def shop():
    return ab.sample_shop(customers=120)


def families(data, **options):
    orders = ab.read_orders(data, **options)
    found = orders.products.with_columns(family=groups_of(orders, "family", "").column())
    return {family: sorted(names) for family, names in found.group_by("family").agg("name").rows()}


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("KNITTED EGG COSY", "BLUE KNITTED EGG COSY; PINK KNITTED EGG COSY"),
        ("FELT BASKET", "CREAM FELT BASKET; FELT BASKET LIGHT BLUE"),
        ("Shirt", "Shirt; Shirt (XL); Shirt - Navy / M; Shirt - S; Shirt L"),
        ("Cola", "Cola; Cola 2L; Cola 6 x 330ml"),
        ("Yoghurt", "Peach Yoghurt; Strawberry Yoghurt"),
        (
            "Total Greek Yogurt",
            "Total Greek Yogurt with Peach; Total with Cherry Greek Yogurt 5 oz",
        ),
    ],
)
def test_names_that_differ_in_size_colour_or_flavour(family, names):
    assert families([names.split("; ")]) == {family: names.split("; ")}


def test_other_names_stay_apart():
    names = (
        "Lemon; Lime; Organic Mango; Organic Banana; Black Beans; Green Beans; Milk; Coconut Milk; "
        "Milk Chocolate; Sugar; Brown Sugar; Table Lamp; Lamp Table; Vitamin C; Vitamin D; "
        "Baby Food Stage 1; Baby Food Stage 2; Cream Cheese Spread; Cheese Spread; Red; 2L; 1L"
    )
    assert families([names.split("; ")]) == {name: [name] for name in names.split("; ")}


def test_the_data_names_the_family_before_the_names_do():
    shop = {
        "order": [1, 1, 1, 1, 1],
        "sku": ["a1", "a2", "b1", "b2", "c1"],
        "product_name": ["Oslo", "Bergen", "Red Mug", "Blue Mug", "Green Mug"],
        "Parent ID": [7, 7, 0, None, 8],
        "style": ["x", "y", "y", "y", "x"],
    }
    by_parent = {"7": ["Bergen", "Oslo"], "Mug": ["Blue Mug", "Red Mug"], "8": ["Green Mug"]}
    assert families(shop) == by_parent
    assert families(shop, family_column="style")["x"] == ["Green Mug", "Oslo"]
    handles = {"Handle": ["chair"] * 2, "Variant SKU": ["a1", "a2"]}
    assert families(pl.DataFrame(shop)[:, :3], products=handles)["chair"] == ["Bergen", "Oslo"]
    square = {
        "Transaction ID": [1, 1],
        "Item": ["Latte"] * 2,
        "Price Point Name": ["Regular", "Oat"],
    }
    assert families(square) == {"Latte": ["Latte", "Latte (Oat)"]}
    with pytest.raises(ab.InputError, match="family_column"):
        ab.association_rules([[1, 2]], across="family")


def test_a_parent_that_is_not_the_products_is_no_family():
    shop = {"order": [1, 1, 2, 2], "Parent": ["Ann", "Ann", "Bo", "Bo"], "item": ["Cap", "Tie"] * 2}
    assert families(shop) == {"Cap": ["Cap"], "Tie": ["Tie"]}


def test_family_is_a_level(shop):
    family = {name: key for key, names in families(shop).items() for name in names}
    assert family["Peach Yoghurt"] == family["Vanilla Yoghurt"] != family["Greek Yoghurt"]
    rolled = shop.select("order_id", "customer_id", item=pl.col("product_name").replace(family))
    assert_frame_equal(ab.association_rules(shop, level="family"), ab.association_rules(rolled))
    left, right = (pl.col(f"{side}_names").list.first() for side in ("antecedent", "consequent"))
    crossing = ab.association_rules(shop).filter(left.replace(family) != right.replace(family))
    assert rule_counts(ab.association_rules(shop, across="family")) == rule_counts(crossing)
    assert ab.association_rules(shop, level="family", across="aisle").height


def test_egg_cosies_leave_the_top(data):
    orders = ab.read_orders(data / "online_retail.csv.gz")

    def cosies(**options):
        names = ab.association_rules(orders, top=100, **options)["antecedent_names"].list.first()
        return names.str.contains("EGG COSY").sum()

    assert (cosies(), cosies(across="family")) == (2, 0)


@pytest.mark.parametrize("role", ["exclude", "antecedent", "consequent"])
def test_a_scope_names_all_its_products(shop, role):
    for scope, wanted in (
        ("aisle:Cheese", pl.col("aisle") == "cheese"),
        ("Department: DAIRY*", pl.col("department") == "dairy and eggs"),
    ):
        ids = shop.filter(wanted)["product_id"].unique().to_list()
        rules = ab.association_rules(shop, **{role: scope})
        assert rules.height and rules.equals(ab.association_rules(shop, **{role: ids}))


def test_a_department_is_taken_out_of_an_aisle_that_it_shares():
    shop = {
        "order": [1, 1, 2, 2],
        "item": ["petrol", "tea", "card", "tea"],
        "aisle": ["misc", "drinks", "misc", "drinks"],
        "department": ["fuel", "food", "gifts", "food"],
    }
    assert ab.association_rules(shop, level="aisle")["count"].to_list() == [2, 2]
    for excluded in ("department:fuel", "petrol"):
        rules = ab.association_rules(shop, level="aisle", exclude=excluded)
        assert rules.select("count", "support").rows() == [(1, 0.5)] * 2
    assert ab.association_rules(shop, level="aisle", exclude="aisle:misc").is_empty()


def test_an_unknown_scope_is_refused(shop):
    with pytest.raises(ab.OptionError, match=r"no order has the aisle 'chese'.*'cheese'"):
        ab.association_rules(shop, exclude="aisle:chese")
    with pytest.raises(ab.OptionError, match="needs each product's aisle"):
        ab.association_rules([["a", "b"]], exclude="aisle:x")
    gaps = {"order": [1, 1], "item": ["a", "b"], "aisle_id": [3, None]}
    assert ab.frequent_itemsets(gaps, exclude="aisle:3")["products"].to_list() == [["b"]]
    with pytest.raises(ab.OptionError, match="no order has the aisle"):
        ab.frequent_itemsets(gaps, exclude="aisle:none")


@pytest.mark.parametrize(
    ("function", "options"),
    [(ab.similar_customers, {}), (ab.evaluate, {"methods": ["rules", "favourites"]})],
)
def test_excluding_equals_leaving_the_lines_out(shop, function, options):
    rest = shop.filter(pl.col("department") != "produce")
    assert rest.height < shop.height
    found = function(shop, exclude="department:produce", **options)
    assert_frame_equal(found, function(rest, **options))


def test_scopes_in_offers(shop):
    model = ab.fit(shop, method="rules", exclude="aisle:fruit")
    aisle = dict(shop.select("product_id", "aisle").rows())
    for offers in (
        model.recommend(1001, n=200, exclude="aisle:cheese"),
        model.excluding("aisle:cheese").recommend(1001, n=200),
        ab.recommend(shop, customers=1001, n=200, exclude=["aisle:cheese", "aisle:fruit"]),
    ):
        assert offers.height > 50 and not {"fruit", "cheese"} & set(
            offers["product"].replace_strict(aisle)
        )
    answer = model.answer(only=["aisle:cheese"])
    assert {aisle[row["product"]] for row in answer.rows} == {"cheese"}


def test_the_report_and_the_graph_exclude(shop, tmp_path):
    web.report(shop, tmp_path / "all.html")
    web.report(shop, tmp_path / "some.html", exclude="aisle:fruit")
    assert "Bananas" in (tmp_path / "all.html").read_text()
    assert "Bananas" not in (tmp_path / "some.html").read_text()
    graph.export(shop, tmp_path / "graph", exclude="aisle:fruit")
    products = (tmp_path / "graph" / "nodes_Product.csv").read_text()
    assert "Spaghetti" in products and "Bananas" not in products


def test_the_service_excludes(shop):
    from fastapi.testclient import TestClient

    app = web.create_app(ab.fit(shop, method="rules"), exclude="aisle:fruit")
    with TestClient(app, base_url="http://localhost") as client:
        for answer in (
            client.post("/v1/recommendations", json={"n": 100}),
            client.get("/v1/products/120/bought-together?n=100"),
            client.get("/explorer/rules"),
        ):
            assert "Cheddar" in answer.text and "Bananas" not in answer.text


def test_max_basket(shop):
    small = shop.filter(pl.len().over("order_id") <= 6)
    assert 0 < small.height < shop.height
    assert_frame_equal(
        ab.association_rules(shop, max_basket=6, min_orders=3),
        ab.association_rules(small, min_orders=3),
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("column", ["country", "region", "store"])
@pytest.mark.parametrize(
    ("cells", "segments"),
    [
        (["NA", "NA", "EMEA", None], ["EMEA", "NA"]),
        (["NA", "NA", "NA", "NULL"], ["NA"]),
        (["ZA", "NA", "ZA", "ZA"], ["ZA"]),  # R's blank, on an order's second line
        (["10", "10", "NA", "9"], [9, 10]),
    ],
)
def test_a_segment_called_na(tmp_path, suffix, column, cells, segments):
    table = pl.DataFrame({"order": [1, 1, 2, 3], "item": list("abab"), column: cells})
    ab.write_table(table, path := tmp_path / f"orders.{suffix}")
    found = ab.frequent_itemsets(path, by=column, min_count=1)
    assert found[column].unique().sort().to_list() == segments
