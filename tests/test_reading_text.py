"""Text files as people save them."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import alsobought as ab
from alsobought.kernels.survey import survey
from tests.shops import FIVE, baskets_of, is_the_five

pytestmark = pytest.mark.kernels
INPUTS = sorted(
    path for path in (Path(__file__).parent / "inputs").iterdir() if path.suffix != ".md"
)
CLEAN = (Path(__file__).parent / "inputs" / "clean.csv").read_text()
HEADER, *ROWS = CLEAN.splitlines()
BASKETS = "".join(basket.replace(" ", ",") + "\n" for basket in FIVE)
ONE_HOT = [[int(name in basket) for name in ("apple", "carrot", "egg", "milk")] for basket in FIVE]


def joined(rows):
    return "".join(f"{row}\n" for row in rows)


def marks(yes, no, lead=lambda i: ""):
    return joined(
        lead(i) + ",".join(yes if cell else no for cell in row) for i, row in enumerate(ONE_HOT)
    )


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.name)
def test_the_twelve_samples(path):
    rules = ab.association_rules(path, min_count=3)
    assert sorted(
        rules.select("antecedent_names", "consequent_names", "count", "support", "lift").rows()
    ) == [
        (["apple"], ["egg"], 3, 0.6, 1.25),
        (["egg"], ["apple"], 3, 0.6, 1.25),
    ]


FORMS = {
    **{
        f"separator {mark!r}": CLEAN.replace(",", mark)
        for mark in (";", "\t", "|", ", ", " ", " | ")
    },
    **{
        f"line end {end!r}": CLEAN.replace("\n", end)
        for end in ("\r\n", "\r", "\n\n", "\r\r\n", ",\n")
    },
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "mixed line ends": CLEAN.replace("\n", "\r", 3).replace("k\n", "k\r\n"),
    "no last line end": CLEAN.strip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Orders, March\nCustomer:,all\n\n" + CLEAN,
    "title with a quote": 'Sales of 12" pizza\n' + CLEAN,
    "index column": joined([f",{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS))]),
    "joined files": joined(
        [HEADER, *ROWS[:4], "\ufeff" + HEADER, *ROWS[4:8], HEADER.upper(), *ROWS[8:]]
    ),
    "empty rows": joined(["", HEADER, "", *ROWS[:4], ",,,", "  ", *ROWS[4:], ",,,", ""]),
    "total row": CLEAN + "Total,,,\n",
    "all quoted": joined('"' + row.replace(",", '", "') + '"' for row in [HEADER, *ROWS]),
    "stray quotes": joined(
        [
            HEADER + ",note",
            *(row + ',a 12" box' for row in ROWS[:3]),
            *(row + ',"big" box' for row in ROWS[3:]),
        ]
    ),
    "cells with line breaks": joined([HEADER + ",note", *(row + ',"a,\n""b"""' for row in ROWS)]),
    "other headers": CLEAN.replace(
        HEADER, "Invoice #,Member_number,TRANSACTION DATE,itemDescription"
    ),
    "German headers": CLEAN.replace(HEADER, "Belegnummer,Kunde,Datum,Artikel"),
    "case and width": CLEAN.replace("egg", "EGG", 1).replace("apple", "\uff41pple ", 1),
    "missing marks": CLEAN + "5,bo,2026-03-21,NA\n5,bo,2026-03-21,NULL\nnan,bo,2026-03-21,egg\n",
    "quantities": joined(
        [
            HEADER + ",Qty",
            *(row + ',"0,5"' for row in ROWS),
            *(f"5,bo,2026-03-21,egg,{n}" for n in ("0", '"0,0"', "-1", "(2)", "3-", "\u22121")),
        ]
    ),
    "cancelled line": joined(
        [HEADER + ",Status", *(row + ",Refunded" for row in ROWS), "5,bo,2026-03-21,egg,Canceled"]
    ),
    "baskets under a heading": "Items\n" + BASKETS,
    "baskets under a title": "March baskets\n\n" + BASKETS,
    "baskets with spaces": BASKETS.replace(",", " "),
    "baskets, quoted": BASKETS.replace("egg", '"egg"').replace(",", ";"),
    "baskets padded with NA": joined(",".join([*basket.split(), "NA"][:3]) for basket in FIVE),
    "wide": "Item(s),Item 1,Item 2,Item 3\n"
    + joined(",".join(["9", *basket.split(), ""][:4]) for basket in FIVE),
    "wide from pandas": ",0,1,2\n"
    + joined(",".join([str(i), *basket.split(), ""][:4]) for i, basket in enumerate(FIVE)),
    "wide and ragged": "order,item1,item2,item3\n"
    + joined(",".join([str(i), *basket.split()]) for i, basket in enumerate(FIVE)),
    "one-hot, 1 and 0": "apple,carrot,egg,milk\n" + marks("1", "0"),
    "one-hot, 1 and blank": "apple,carrot,egg,milk\n" + marks("1", ""),
    "one-hot, counts": "Order,apple,carrot,egg,milk\n" + marks("2.0", "0.0", "{},".format),
    "one-hot with an index": ",apple,carrot,egg,milk\n" + marks("TRUE", "FALSE", "{},".format),
    "one-hot with an odd id": "Bon,apple,carrot,egg,milk\n" + marks("1", "0", "A{},".format),
    "one-hot under a title": "March\napple,carrot,egg,milk\n" + marks("yes", "no"),
    "one-hot under details": "Exported:,2026-03-02\nBy,till 4\n\norder,apple,carrot,egg,milk\n"
    + marks("True", "False", "{},".format),
    "one-hot with other columns": "order,note,total,apple,carrot,egg,milk,jam\n"
    + marks("1", "0", "{0},hello,9.{0}9,".format).replace("\n", ",0\n"),
    "lists with bars": "order,product\n"
    + joined(f"{i},{basket.replace(' ', '|')}" for i, basket in enumerate(FIVE)),
    "lists as Python writes them": "id,items\n"
    + joined(f'{i},"{basket.split()}"' for i, basket in enumerate(FIVE)),
    "lists alone": "Products\n" + joined(f'"{basket.replace(" ", ",")}"' for basket in FIVE),
    "JSON baskets": joined(json.dumps(basket.split()) for basket in FIVE),
    "JSON array": json.dumps(
        [{"order": i, "product": name} for i, basket in enumerate(FIVE) for name in basket.split()],
        indent=1,
    ),
    "JSON with nested lines": joined(
        json.dumps(
            {
                "id": i,
                "name": "x",
                "customer": {"id": 1},
                "line_items": [{"name": name, "quantity": 1} for name in basket.split()],
            }
        )
        for i, basket in enumerate(FIVE)
    ),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(file, form):
    assert is_the_five(ab.read_orders(file(FORMS[form])))


REFUSED = {
    "empty": ("", "is empty"),
    "header only": (HEADER + "\n", "no order lines"),
    "no product": ("order_id,colour\n1,red\n", "no product column"),
    "unknown headers": ("foo,bar\n1,2\n3,4\n", "no product column"),
    "flags beside an unknown product": (
        "order,thing,a,b,c\n1,tea,1,0,1\n1,jam,0,1,0\n",
        "no product column",
    ),
    "no order": ("product,price\ntea,1\n", "no order column"),
    "no header": (joined(ROWS), "no header"),
    "no header, numbers": ("1,101\n1,102\n2,101\n2,103\n3,102\n3,104\n", "no header"),
    "short line": (CLEAN + "6,bo\n", "line 14: found 2 cells"),
    "long line": (CLEAN.replace("carrot", "carrot, raw", 1), "line 5: found 5 cells"),
    "long and short": (
        CLEAN.replace("1,ann,2026-03-02,egg", "1,ann,2026-03-02,egg,x").replace(
            "2,bo,2026-03-05,milk", "2,bo,milk"
        ),
        "line 3",
    ),
    "open quote": (CLEAN.replace("carrot", '"carrot', 1), "line 5: a quoted cell"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-20], "cut short"),
    "cut JSON": ('{"order": 1, "items": ["a"]}\n{"order": 2, "ite', "line 2"),
    "cut Parquet": (b"PAR1" + bytes(50), "not a whole Parquet"),
    "a picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a table|not text"),
    "rival products": ("order,product_id,sku\n1,5,a\n1,5,b\n", "product_column='sku'"),
    "rounded ids": ("order,sku\n1,5.01235E+12\n", "rounded"),
    "two customers": (
        CLEAN.replace("1,ann", "1,bo", 1),
        r"order_column=\['order_id', 'customer_id'\]",
    ),
    "receipts restart": (
        "receipt,date,item\n1,2026-01-01,a\n1,2026-01-02,b\n",
        r"order_column=\['receipt', 'date'\]",
    ),
    "two stores": ("receipt,store,item\n1,north,a\n1,south,b\n", "'north' and 'south'"),
    "ids on first lines": ("order,item\n1,a\n,b\n,c\n2,a\n,b\n", "fill_down"),
    "joined, other sequence": ("order,item\n1,a\nitem,order\nb,2\n", "second header"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause(file, case):
    content, cause = REFUSED[case]
    with pytest.raises(ab.InputError, match=cause):
        ab.read_orders(file(content))


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        ("rival products", {"product_column": "sku"}, [["a", "b"]]),
        ("receipts restart", {"order_column": ["receipt", "date"]}, [["a"], ["b"]]),
        ("two stores", {"order_column": ["receipt", "store"]}, [["a"], ["b"]]),
        ("two stores", {"store_column": "none"}, [["a", "b"]]),
        ("ids on first lines", {"fill_down": True}, [["a", "b"], ["a", "b", "c"]]),
        ("unknown headers", {"order_column": "FOO", "product_column": "bar"}, [[2], [4]]),
        ("no order", {"shape": "baskets"}, [["1", "tea"], ["price", "product"]]),
    ],
)
def test_the_named_option_settles_it(file, case, options, expected):
    assert baskets_of(ab.read_orders(file(REFUSED[case][0]), **options)) == expected


def test_faults_far_into_a_file(file):
    body = "order_id,sku,note\n" + joined(f"{i // 3},{i % 50},x" for i in range(700_000))
    late = ab.read_orders(
        file((body + "700000,007,x\n700000,caf\xe9 cr\xe8me,x\n").encode("cp1252"))
    )
    assert {"7", "007", "café crème"} <= set(late.products["product"]) and late.width == 52
    with pytest.raises(ab.InputError, match="line 700,002"):
        ab.read_orders(file(body + "700000,7"))
    notes = body.replace(",x", ',"a\nb"')
    assert baskets_of(ab.read_orders(file(notes))) == baskets_of(ab.read_orders(file(body)))


def test_limits(file):
    with pytest.raises(ab.LimitError, match="line longer"):
        ab.read_orders(file("order,item\n1," + "x" * (17 << 20)))
    with pytest.raises(ab.LimitError, match="100,001 products"):
        ab.read_orders([range(100_001)])
    with pytest.raises(ab.LimitError, match="unpacks to more"):
        ab.read_orders(
            file(
                gzip.compress(b"order,item\n")
                + gzip.compress((b"1," + b"x" * 1021 + b"\n") * 1024) * 200
            )
        )


@given(
    st.lists(
        st.sampled_from(
            ["1", "07", "x", ",", ",", "\n", "\r\n", '"a,\n"', '"', " ", "", "1234567890" * 3]
        ),
        max_size=60,
    ),
    st.integers(1, 3),
    st.integers(0, 70),
)
def test_survey_vouches_only_for_what_csv_reads_alike(pieces, width, shift):
    text = "1" * shift + "".join(pieces) + "\n"
    not_plain = np.zeros(width, bool)
    lines = survey(
        np.frombuffer(b"\n" + text.encode() + bytes(65), np.uint8),
        len(text),
        ord(","),
        '"' in text,
        not_plain,
    )
    if '"' not in text:
        assert (lines >= 0) == all(
            line.count(",") == width - 1 for line in text.splitlines() if line
        )
    if lines >= 0:
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), strict=True) if row]
        assert lines == text.count("\n") and {len(row) for row in rows} <= {width}
        assert all(
            not_plain[i]
            for row in rows
            for i, cell in enumerate(row)
            if cell.startswith(("07", " "))
        )


NAMES = [
    "tea",
    "Crème fraîche",
    'Milk, 2% "light"',
    "jam; plum",
    "=SUM(A1)",
    "Müsli",
    "oat bran",
    "a|b",
]
CODES = [["007", "7", "A1", "a1", "X-9", "0"], [0, 7, 101, 900, 2**40, 2**63 - 1]]


@given(st.data())
def test_any_shop_in_any_form_reads_back_as_itself(tmp_path_factory, data):
    def choose(*choices):
        return data.draw(st.sampled_from(choices))

    catalogue = choose(NAMES, *CODES)
    shop = [
        catalogue,
        catalogue[:2],
        *data.draw(
            st.lists(st.lists(st.sampled_from(catalogue), min_size=1, unique=True), max_size=6)
        ),
    ]
    order, shape = (
        choose("order_id", "Order No.", "INVOICE"),
        choose("lines", "lists", "one-hot", "wide", "baskets"),
    )
    if shape == "lines":
        body = data.draw(st.permutations([[i, p] for i, basket in enumerate(shop) for p in basket]))
        rows = [
            [
                order,
                choose("Item", "Product Name")
                if catalogue is NAMES
                else choose("SKU", "product_id"),
            ],
            *body,
        ]
    elif shape == "lists":
        rows = [[order, "Items"], *([i, json.dumps(basket)] for i, basket in enumerate(shop))]
    elif shape == "one-hot":
        yes, no = choose(("1", "0"), ("1", ""), ("True", "False"))
        rows = [
            [order, *catalogue],
            *(
                [i, *(yes if p in basket else no for p in catalogue)]
                for i, basket in enumerate(shop)
            ),
        ]
    else:
        padded = [basket + [""] * (len(catalogue) - len(basket)) for basket in shop]
        rows = (
            [[f"Item {n + 1}" for n in range(len(catalogue))], *padded]
            if shape == "wide"
            else choose(shop, padded)
        )
    rows = [[str(cell) for cell in row] for row in rows]

    buffer, container = io.BytesIO(), choose("text", "gzip", "zip", "xlsx", "parquet")
    if container == "parquet" and shape != "baskets":
        pl.DataFrame(rows[1:], schema=rows[0], orient="row").write_parquet(buffer)
    else:
        rows = choose([], [["Sales report"], []]) + rows + choose([], [[], [""] * len(rows[0])])
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=choose(*",;\t|"),
            lineterminator=choose("\n", "\r\n", "\r"),
            quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        ).writerows(rows)
        content = text.getvalue().encode(choose("utf-8", "utf-8-sig", "utf-16", "cp1252"))
        if container == "xlsx":
            with xlsxwriter.Workbook(buffer, {"strings_to_formulas": False}) as book:
                sheet = book.add_worksheet()
                for place, row in enumerate(rows):
                    sheet.write_row(place, 0, row)
        elif container == "zip":
            with zipfile.ZipFile(buffer, "w") as archive:
                archive.writestr("shop/orders.csv", content)
        else:
            buffer.write(gzip.compress(content) if container == "gzip" else content)
    path = tmp_path_factory.mktemp("shop") / "export"
    path.write_bytes(buffer.getvalue())
    assert baskets_of(ab.read_orders(path)) == sorted(map(sorted, shop))


def test_ids_that_outgrow_the_first_rows(file):
    small = "".join(f"{order},7\n" for order in range(5000))
    for large in (2**31, 2**63):
        orders = ab.read_orders(file(f"order,product_id\n{small}5000,{large}\n"))
        assert orders.products["product"].to_list() == [7, large]
