"""Files that would give a plausible and wrong answer if they were taken at their word."""

import json
from datetime import date, datetime, timedelta

import pytest
import xlsxwriter

import alsobought as ab
from alsobought.recommender.container import MAGIC
from tests.shops import FIVE, baskets_of, is_the_five

BASKETS = [basket.split() for basket in FIVE]
NAMES = ["apple", "carrot", "egg", "milk"]
LINES = [(i, n, p) for i, basket in enumerate(BASKETS, 1) for n, p in enumerate(basket, 1)]
BARE = "".join(",".join(basket) + "\n" for basket in BASKETS)


def rows(header, form):
    """Write the five baskets, given each line's order `i`, place `n`, product `p` and code `c`."""
    body = (form.format(i=i, n=n, p=p, c=101 + NAMES.index(p)) for i, n, p in LINES)
    return "\n".join([header, *body, ""])


def lists(separator, form):
    cells = (separator.join(form(i, p) for p in basket) for i, basket in enumerate(BASKETS, 1))
    return "order,items\n" + "".join(f'{i},"{cell}"\n' for i, cell in enumerate(cells, 1))


def pivot(corner, total="Grand Total"):
    body = [
        [i, *(1 if name in basket else "" for name in NAMES), len(basket)]
        for i, basket in enumerate(BASKETS, 1)
    ]
    table = [[corner, *NAMES, total], *body, [total, 4, 3, 3, 2, 12]]
    return "".join(",".join(map(str, row)) + "\n" for row in table)


def with_totals(label):
    ends = (f"{i},{label},{len(basket)}\n" for i, basket in enumerate(BASKETS, 1))
    return rows("order,product,qty", "{i},{p},1") + "".join(ends)


def with_status(header, usual, *others):
    extra = (f"{i},egg,{other}\n" for i, other in enumerate(others, 6))
    return rows(f"order,product,{header}", "{i},{p}," + usual) + "".join(extra)


CLEAN = rows("order,product", "{i},{p}")


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
            for name, content in sheets.items():
                sheet = book.add_worksheet(name)
                split = isinstance(content, str)
                for place, row in enumerate(content.splitlines() if split else content):
                    sheet.write_row(place, 0, row.split(",") if split else [row])
        return tmp_path / "shop.xlsx"

    return write


FORMS = {
    "item no is the place": rows("Invoice No,Item No,Description", "{i},{n},{p}"),
    "item is the place": rows("Invoice No,Item,Description", "{i},{n}0,{p}"),
    "item id is the line": rows("order_id,item_id,product_name", "{i},{i}{n},{p}"),
    "item id beside a sku": rows("item_id,order_id,sku,product", "{i}{n},{i},S{c},{p}"),
    "transaction is the line": rows("Transaction ID,Receipt No,Product", "{i}{n},{i},{p}"),
    "dash for no code": rows("order,sku,product", "{i},{c},{p}")
    .replace("101", "-")
    .replace("104", "-"),
    "zero for no code": rows("order,sku,product", "{i},{c},{p}")
    .replace("101", "0")
    .replace("104", "0"),
    "pivot": pivot("Row Labels"),
    "crosstab": pivot("order_id", "All"),
    "pivot with no order header": pivot(""),
    "total under lists": lists(", ", lambda _, p: p) + "Total,12\n",
    "total under lines": CLEAN + "1 Total,3\nGrand Total,12\n",
    "subtotals": with_totals("Subtotal"),
    "a total in every order": with_totals("Total"),
    "report foot": CLEAN + "\nReport generated March 2, 2026, by admin\n",
    "sqlcmd": CLEAN.replace("\n", "\n-----,-------\n", 1) + "\n(12 rows affected)\n",
    "2 x apple": lists(", ", lambda i, p: f"{i} x {p}") + "6,0 x egg\n",
    "apple (2)": lists("; ", lambda i, p: f"{p} ({i})"),
    "apple x2, and no x1": lists("|", lambda i, p: p + " x2" * (i % 2)),
    "statuses": with_status(
        "status",
        "Delivered",
        *("Order cancelled", "PAYMENT_FAILED", "Declined", "Rejected", "Annulée", "wc-cancelled"),
    ),
    "statuses that are purchases": with_status("status", "Partially cancelled", "Cancelled"),
    "a refund that was refused": with_status("status", "Refund declined", "Refund"),
    "events": with_status("event_type", "purchase", "view", "cart", "remove_from_cart"),
    "two statuses": with_status("order_status,financial_status", "open,paid", "open,voided"),
    "receipt type": with_status("Status,Receipt type", "Closed,Sale", "Closed,Refund"),
    "state": with_status("state", "complete", "canceled"),
    "a type of product": with_status("type", "Fresh").replace("milk,Fresh", "milk,Draft beer"),
    "one void line": with_status("Void?", "") + "2,egg,true\n",
    "French": rows("Numéro de commande;Produit", "{i};{p}"),
    "German line positions": rows("Belegnummer;Pos;Artikel", "{i};{n};{p}"),
    "comments above baskets": "# Exported: 2026-03-02, by Ann\n# Till 4\n" + BARE,
    "foot under baskets": BARE + "(5 rows)\n",
    "labels above the header": "Store:,Main,Date:,2026-03-01,Customer:,All\n\n" + CLEAN,
    "JSON envelope": json.dumps(
        {"count": 5, "orders": [{"id": i, "items": each} for i, each in enumerate(BASKETS)]}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_reads_as_the_clean_file_does(file, form):
    assert is_the_five(ab.read_orders(file(FORMS[form])))


def test_totals_are_counted_and_leave_the_ids_numbers(file):
    orders = ab.read_orders(file(FORMS["total under lines"]))
    assert [(each.reason, each.lines) for each in orders.summary.set_aside] == [
        ("total or remark", 2)
    ]
    assert orders.details["order"].to_list() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("order,product\n1,Total\n1,milk\n2,milk\n", [["Total", "milk"], ["milk"]]),
        ("order,product\nTotal Wine,gin\nAll Bar,gin\n", [["gin"], ["gin"]]),
        ("order,sku,product\n1,0,tea\n2,0,Tea\n2,1,jam\n", [[0], [0, 1]]),
        ("order,item id,product\n1,7,shirt\n1,8,shirt\n", [[7, 8]]),
        ("order,items\n1,Eggs (6); tea\n2,Eggs (12)\n", [["Eggs (12)"], ["Eggs (6)", "tea"]]),
        (
            'order,items\n1,"Milk, whole; Bread, rye"\n2,"Bread, rye"\n',
            [["Bread, rye"], ["Bread, rye", "Milk, whole"]],
        ),
        ('order,items\n1,"tea,jam; plum"\n2,"jam; plum,tea"\n', [["jam; plum", "tea"]] * 2),
    ],
)
def test_products_that_only_look_like_something_else(file, content, expected):
    assert baskets_of(ab.read_orders(file(content))) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Till,Receipt,Product\n1,1,tea\n2,1,jam\n", r"\['Receipt', 'Till'\]"),
        ("Transaction ID,Receipt No,Product\n1,1,a\n2,2,a\n3,1,b\n", "could be the order"),
        (rows("Ordine,Articolo", "ORD-{i},{p}") + "Totale\n", "no header"),
        (rows("Ordine,Articolo", "ORD-{i},{p}") + "Fine\n", "no header"),
        (MAGIC + bytes(range(256)), "saved model.*takes orders.*--cart"),
        ('{"order": 1, "items": [[{"a": 1}]]}', r"orders\.csv"),
    ],
)
def test_refusals(file, content, cause):
    with pytest.raises(ab.InputError, match=cause):
        ab.read_orders(file(content))


def test_the_order_column_settles_tills(file):
    path = file("Till,Receipt,Product\n1,1,tea\n2,1,jam\n")
    assert len(ab.read_orders(path, order_column=["Receipt", "Till"])) == 2
    assert len(ab.read_orders(path, order_column="Receipt")) == 1


@pytest.mark.parametrize(
    "february",
    [
        "Sale,Product\n6,tea\n",
        "Product,Sale,Date\ntea,6,2026-02-02\n",
        rows("Product,Sale", "{p},1{i}"),
    ],
)
def test_lines_with_an_unknown_order_header_are_no_catalogue(workbook, february):
    with pytest.raises(ab.InputError, match="Feb looks like order lines"):
        ab.read_orders(workbook(Jan=CLEAN, Feb=february))


def test_sheets_that_are_joined_and_left_are_named(workbook):
    orders = ab.read_orders(
        workbook(
            Orders=CLEAN,
            Stock="product,category,price\napple,fruit,1\napple,fruit,2\n",
            Returns="order,product\n9,egg\n",
            Pivot="Row Labels,Jan,Feb\napple,4,0\negg,0,3\n",
        )
    )
    assert is_the_five(orders)
    assert orders.summary.notes == (
        "Joined: 'Orders', 'Stock'.",
        "Not used, as the name says returns: 'Returns'.",
        "Not used, as they hold no order lines: 'Pivot'.",
    )


def test_notes_beside_baskets(workbook):
    notes = "Sales report\nPrepared by Ann\n"
    assert is_the_five(ab.read_orders(workbook(Notes=notes, Data=BARE)))
    with pytest.raises(ab.InputError, match="Sheet1 looks like notes"):
        ab.read_orders(workbook(Sheet1=notes, Data=BARE))


@pytest.mark.parametrize("content", [CLEAN, BARE])
def test_text_pasted_into_one_column(workbook, content):
    assert is_the_five(ab.read_orders(workbook(Pasted=content.splitlines())))


@pytest.mark.parametrize("day", ["", "2026-01-02"])
def test_ids_that_start_again_in_each_file(file, day):
    paths = [
        file(f"receipt,product,date\n1,tea,{day}\n2,jam,{day}\n", "a.csv"),
        file(f"receipt,product,date\n1,egg,{day}\n2,egg,{day}\n", "b.csv"),
    ]
    with pytest.raises(ab.InputError, match=r"\['receipt', 'file'\]"):
        ab.read_orders(paths)
    apart = ab.read_orders(paths, order_column=["receipt", "file"])
    assert baskets_of(apart) == [["egg"], ["egg"], ["jam"], ["tea"]]
    together = ab.read_orders(paths, order_column="receipt")
    assert baskets_of(together) == [["egg", "jam"], ["egg", "tea"]]


def test_orders_that_span_files(file):
    header, *body = CLEAN.splitlines()
    for parts in ([body[:1], body[1:]], [body, body]):
        paths = [file("\n".join([header, *part]), f"{i}.csv") for i, part in enumerate(parts)]
        assert is_the_five(ab.read_orders(paths))
    for role, value in (("customer", "c{i}"), ("date", "2026-01-02 10:0{i}")):
        header, *body = rows(f"order,product,{role}", "{i},{p}," + value).splitlines()
        paths = [file("\n".join([header, *body[i::2]]), f"{i}.csv") for i in range(2)]
        assert is_the_five(ab.read_orders(paths))


def dated(dates, **options):
    table = {"order": list(range(len(dates))), "item": ["tea"] * len(dates), "date": dates}
    return ab.read_orders(table, **options)


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("Mon Mar 02 15:00:00 UTC 2026", (3, 2, 15)),
        ("Tue Mar  3 09:00:00 2026", (3, 3, 9)),
        ("20260301101500", (3, 1, 10, 15)),
        ("20260301T1015", (3, 1, 10, 15)),
        ("mardi 14 juillet 2026", (7, 14)),
        ("1er juin 2026", (6, 1)),
        ("11 févr. 2026", (2, 11)),
        ("11 de agosto de 2026", (8, 11)),
        ("11 ene 2026 10:15", (1, 11, 10, 15)),
    ],
)
def test_dates(written, moment):
    assert dated([written]).details["date"].to_list() == [datetime(2026, *moment)]


def test_an_hour_is_never_the_year():
    assert "not a date" in dated(["Mar 02 15:00:00"]).summary.problems["date"]


@pytest.mark.parametrize("form", ["%y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y.%m.%d"])
def test_short_years_first_or_last(form):
    days = [date(2025, 12, 20) + timedelta(i) for i in range(40)]
    assert dated([day.strftime(form) for day in days]).details["date"].dt.date().to_list() == days


def test_a_few_dates_with_the_year_first_or_last():
    days = ["26/03/11", "26/03/12", "26/03/13"]
    assert "year-first" in dated(days).summary.problems["date"]
    assert dated(days, date_order="year-first").details["date"][0] == datetime(2026, 3, 11)


@pytest.mark.parametrize(
    ("customers", "expected"),
    [
        (["Guest Customer", "Walk In Customer", "CASH CUSTOMER", "(blank)", "ann"], ["ann"]),
        ([0] * 12 + [1, 2, 2, 3], [0, 1, 2, 3]),
    ],
)
def test_guests(customers, expected):
    count = len(customers)
    table = {"order": list(range(count)), "item": ["tea"] * count, "customer": customers}
    orders = ab.read_orders(table)
    assert (len(orders), orders.customers.to_list()) == (count, expected)


def test_a_guessed_encoding_is_named(file):
    text = "order,product\n1,Crème brûlée\n1,Müsli\n2,Café\n"
    assert "1252" in ab.read_orders(file(text.encode("cp1252"))).summary.notes[0]
    assert not ab.read_orders(file(text.encode("cp1252")), encoding="cp1252").summary.notes
    assert not ab.read_orders(file(text)).summary.notes
