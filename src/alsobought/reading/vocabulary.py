"""What is known about headers, marks and shop systems' exports, as data."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache


@lru_cache(1 << 12)
def plain(header: str) -> str:
    """Reduce a header to its lower-case letters and digits: `Order #` is `orderno`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", header.replace("#", "no")).casefold())


def _each(stems: str, endings: str) -> list[str]:
    """Join every stem to every ending. A dash is the empty ending."""
    return [stem + ending.strip("-") for stem in stems.split() for ending in endings.split()]


_ID = "id no nr num number code key ref reference"
_ORDER = "order invoice transaction receipt basket bill ticket salesorder cart txn trans"
_CUSTOMER = "customer user client member shopper buyer household cust account loyalty loyaltycard"

# Each role's headers, best first.
HEADERS: dict[str, list[str]] = {
    "order": [
        *_each(_ORDER, "id"),
        *_each(_ORDER + " sale sales purchase check checkout document", _ID),
        *_each("order invoice transaction receipt ticket", "- name"),
        *_each("tid basket bill bestellnummer bestellnr bestellung belegnummer belegnr", "-"),
        *_each("rechnungsnummer auftragsnummer bonnummer commande pedido idorder", "-"),
    ],
    "product": [
        *_each("product", _ID),
        *_each("sku", "- id code no number"),
        *_each("stock item article prod variant material part", _ID),
        *_each("product item lineitem variant", "sku"),
        *_each("upc ean gtin barcode plu asin isbn artikelnummer artikelnr idproduct", "-"),
    ],
    "name": [
        *_each("product item lineitem article prod sku menuitem", "name title"),
        *_each("product item lineitem article menuitem artikel produkt produit producto", "-"),
        *_each("artikelname produktname itempurchased productpurchased", "-"),
        *_each("product item article", "description desc detail"),
        *_each("description bezeichnung", "-"),
    ],
    "list": [
        *_each("items products articles skus lineitems orderitems basket cart itemset", "-"),
        *_each("item product", "ids names list codes"),
        *_each("items products", "purchased ordered bought"),
    ],
    "customer": [
        *_each(_CUSTOMER, "uniqueid " + _ID),
        *_each("kundennummer kundennr idcustomer", "-"),
        *_each("customer user client buyer billing contact", "email emailaddress"),
        *_each("email emailaddress emailbilling", "-"),
        *_each("customer user client member shopper buyer household", "- name"),
        *_each("kunde cliente", "-"),
    ],
    "date": [
        *_each(_ORDER + " purchase sale sales", "date datetime timestamp"),
        *_each("date datetime timestamp createdat orderedat placedat purchasedat", "-"),
        *_each("dateordered datecreated dateofpurchase orderpurchasetimestamp", "-"),
        *_each("created datum bestelldatum fecha", "-"),
    ],
    "time": [*_each("order transaction purchase", "time"), "time", "timeofday"],
    "quantity": [
        *_each("quantity qty", "- ordered sold purchased"),
        *_each("order item product lineitem transaction sales", "quantity qty"),
        *_each("units unitssold menge anzahl quantite cantidad", "-"),
    ],
    "status": _each("orderstatus status financialstatus transactionstatus eventtype", "-"),
    "cancelled": _each("cancelled canceled voided iscancelled iscanceled", "- at on date"),
    "number": _each("ordernumber ordersequence", "-"),
    "weekday": _each("orderdow dow weekday dayofweek orderdayofweek", "-"),
    "hour": _each("orderhourofday hour hourofday orderhour", "-"),
    "aisle": _each(
        "aisle subcategory productsubcategory category productcategory itemcategory", "- name"
    ),
    "aisle_id": _each("aisle subcategory category", "id"),
    "department": _each("department dept category productcategory", "- name"),
    "department_id": _each("department dept category", "id"),
    "store": _each("store shop branch outlet", "id no number code name -"),
    "country": ["country"],
}
ROLE_OF = {header: role for role, headers in reversed(HEADERS.items()) for header in headers}

# Headers that say nothing of whether their products are codes or names.
CODE_OR_NAME = frozenset([*_each("product item article artikel produkt", "-"), *HEADERS["list"]])
# Beside a product's name, these describe it and do not compete with it.
DESCRIPTIONS = frozenset(HEADERS["name"][HEADERS["name"].index("productdescription") :])
BARCODES = frozenset(["upc", "ean", "gtin", "barcode", "isbn"])
NUMBERED = re.compile(r"(item|product|sku|article|v|x|col|column|)(\d+)")

MISSING = [
    *("", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NaT"),
    *("NULL", "null", "Null", "(null)", "None", "\\N"),
]
NO_CUSTOMER = ["guest", "anonymous", "unknown", "walk-in", "walk in", "walk-in customer", "-"]
TRUE = ["true", "t", "yes", "y", "x", "wahr", "vrai"]
FALSE = ["false", "f", "no", "n", "falsch", "faux", "?", "-"]
# A refunded order is not here: a return does not undo the purchase before it.
CANCELLED = (
    r"^(wc-)?(cancell?ed|void(ed)?|failed|trash|(checkout-)?draft|refund|return|storniert)\b"
)

_RESULTS = (
    ["antecedents", "consequents"],
    ["products", "names"],
    ["customer", "rank"],
    ["task", "method"],
)


def is_result(header: Sequence[str] | None) -> bool:
    """Say whether this package wrote the table."""
    return list(header or [])[:2] in _RESULTS


@dataclass(frozen=True)
class Export:
    """A shop system's export: the headers that give it away, and the roles that differ from usual.

    A role with no header is one that the usual vocabulary would fill wrongly.
    """

    name: str
    signature: Sequence[str]
    columns: dict[str, Sequence[str]]
    blanks: dict[str, Sequence[str]] = field(default_factory=dict)


EXPORTS = (
    Export(
        "Shopify",
        signature=["Name", "Lineitem name"],
        columns={"order": ["Name"], "product": ["Lineitem sku"], "store": ["Location"]},
    ),
    Export(
        "Square",
        signature=["Transaction ID", "Item", "Price Point Name"],
        columns={
            "product": ["SKU"],
            "variant": ["Price Point Name"],
            "customer": ["Customer ID"],
            "store": ["Location"],
        },
        blanks={"variant": ["Regular", "Regular Price"]},
    ),
    Export(
        "WooCommerce",
        signature=["Order Status", "Item #", "Item Name"],
        columns={
            "order": ["Order Number", "Order ID"],
            "product": ["SKU"],  # "Item #" is the line's place in its order
            "quantity": ["Quantity", "Quantity (- Refund)"],
            "customer": ["Email (Billing)", "Customer User Email", "Customer User ID"],
            "number": [],
        },
        blanks={"customer": ["0"]},
    ),
)
