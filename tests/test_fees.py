"""Lines that are not goods are set aside, and named."""

import polars as pl
import pytest

import alsobought as ab
from alsobought.reading.fees import named_as_fees
from tests.shops import baskets_of

FEES = (
    "POSTAGE; DOTCOM POSTAGE; Next Day Carriage; Manual; Bank Charges; AMAZON FEE; PACKING CHARGE; "
    "Adjust bad debt; Tip; tips; Tip (15%); Driver tip; Gratuity 18%; Shipping; Free Shipping; "
    "Shipping & Handling; P&P; Postage and Packing; Shipping: UPS Ground; Standard UK delivery; "
    "Delivery fee; Service Charge; Service charge 12.5%; Bag charge; 10p Carrier Bag; Bag fee; "
    "Discount; Discount (SUMMER10); Staff discount; Custom Amount; Rounding; Card surcharge; "
    "Sales Tax; Bottle deposit; Versandkosten; Frais de port; Gastos de envío; shipping_fee; "
    "Route Shipping Protection; Royal Mail 1st Class Postage; Manual adjustment; Small order fee; "
    "Delivery - Zone 1; Postage to France; Carriage & Packing; Coupon SAVE10; Shipping Discount; "
    "GST; State Tax; Pfand 0,25; Deposit; Flat rate; Discount Code SPRING"
)
GOODS = (
    "FRENCH CARRIAGE LANTERN; BLACK BAROQUE CARRIAGE CLOCK; Steak Tips; Q-Tips; Tip Top Bread; "
    "Piping Tip 12; Shipping Box; Postage Stamps; Delivery Van Toy; Owner's Manual; Coffee; "
    "Manual Toothbrush; Heart Charger; Turbo Charge; shopping bags; bags; Jumbo Bag; Post; "
    "Toffee; Gift Card; Pet Portrait Commission; Delivery: A Novel; Postage (Book of 12 Stamps); "
    "Discount Mug; Fee Brothers Bitters; Kleine Fee; First Class Carriage; Cat Carrier Bag; Express"
)


def test_whole_names_decide():
    for names, expected in ((FEES, True), (GOODS, False)):
        names = pl.Series(names.split("; "))
        assert names.filter(named_as_fees(names) != expected).to_list() == []


@pytest.fixture
def shop():
    """Postage has its name on one line only, and order 3 is nothing but a fee."""
    rows = [
        (1, "ann", "T1", "Tea"),
        (1, "ann", "J1", "Jam"),
        (1, "ann", "P", "Postage"),
        (2, "bo", "T1", "Tea"),
        (2, "bo", "P", None),
        (3, "cy", "X", "Tip"),
    ]
    return pl.DataFrame(rows, ["order", "customer", "sku", "description"], orient="row")


def test_fees_are_set_aside_and_named(shop):
    orders = ab.read_orders(shop)
    assert baskets_of(orders) == [["J1", "T1"], ["T1"]]
    assert orders.customers.to_list() == ["ann", "bo"]
    assert [(each.reason, each.lines) for each in orders.summary.set_aside] == [("fee", 3)]
    assert "'Postage', 'Tip'. keep_fees=True" in orders.summary.notes[-1]
    kept = ab.read_orders(shop, keep_fees=True)
    assert (len(kept), kept.width, kept.summary.set_aside) == (3, 4, ())


def test_a_catalogue_can_name_the_fee(shop):
    catalogue = shop.select("sku", product_name="description").drop_nulls().unique()
    orders = ab.read_orders(shop.drop("description"), products=catalogue)
    assert baskets_of(orders) == [["J1", "T1"], ["T1"]]


@pytest.mark.parametrize(
    ("header", "goods", "fee"),
    [
        ("Itemization Type", "Physical Good", "Custom Amount"),
        ("order_item_type", "line_item", "shipping"),
        ("Service Charge", "", "True"),
    ],
)
def test_the_export_can_mark_the_fee(file, header, goods, fee):
    rows = [f"1,Tea,{goods}", f"1,Party of six,{fee}", f"1,Postage,{goods}", f"2,Jam,{goods}"]
    date = "Line Item Date" if header == "Service Charge" else "Date"  # the first is Clover's
    path = file(
        f"Order ID,Item Name,{header},{date},Order Payment State\n"
        + "".join(f"{row},2026-03-01,Paid\n" for row in rows)
    )
    orders = ab.read_orders(path)
    assert baskets_of(orders) == [["Jam"], ["Tea"]]
    assert [(each.reason, each.lines) for each in orders.summary.set_aside] == [("fee", 2)]
    assert ab.read_orders(path, keep_fees=True).width == 4


def test_a_column_about_the_order_or_the_goods_marks_nothing(file):
    path = file("order,item,Service Charge,Item Type\n1,Tea,True,Y\n1,Brush,True,Shipping\n")
    assert baskets_of(ab.read_orders(path)) == [["Brush", "Tea"]]


def test_a_code_can_name_the_fee():
    shop = {
        "order": [1, 1],
        "sku": ["T1", "POSTAGE"],
        "description": ["Tea", "Royal Mail 2nd Class"],
    }
    assert baskets_of(ab.read_orders(shop)) == [["T1"]]


def test_a_saved_model_knows_its_fees(shop, tmp_path):
    ab.fit(shop, method="rules").save(tmp_path / "shop.model")
    model = ab.load(tmp_path / "shop.model")
    assert model.answer(cart=["P", "Zebra"], exclude=["Tip"]).unknown_products == ["Zebra"]
    assert ab.association_rules(model.orders, exclude="Postage").height == 2


def test_naming_a_fee(shop):
    assert ab.association_rules(shop, exclude=["POSTAGE", "P", "ti*"]).height == 2
    assert ab.fit(shop, method="rules", exclude="Postage").orders.width == 2
    with pytest.raises(ab.OptionError, match=r"set aside as a fee. keep_fees"):
        ab.association_rules(shop, antecedent="Postage")
    with pytest.raises(ab.InputError, match=r"1 for fee. keep_fees"):
        ab.read_orders([["Delivery"]])


def test_online_retail(data):
    kept, orders = (
        ab.read_orders(data / "online_retail.csv.gz", keep_fees=keep) for keep in (True, False)
    )
    assert set(kept.products["product"]) - set(orders.products["product"]) == {
        *("POST", "DOT", "M", "m", "C2", "BANK CHARGES", "AMAZONFEE", "B"),
        *("23444", "23574", "23595"),
    }
