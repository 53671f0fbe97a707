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
    """Join every stem to every ending. A dash is the empty stem or ending."""
    return [(stem + ending).strip("-") for stem in stems.split() for ending in endings.split()]


_ID = "id no nr num number code key ref reference"
_ORDER = "order invoice transaction receipt basket bill ticket salesorder cart txn trans"
PIVOT = "rowlabels"  # a pivot table's first column
_NUMBER_OF = "numerode numero numde num node no nde n idde id"
_CUSTOMER = "customer user client member shopper buyer household cust account loyalty loyaltycard"

# Each role's headers, best first.
HEADERS: dict[str, list[str]] = {
    "order": [
        *_each(_ORDER, "id"),
        *_each(_ORDER + " sale sales purchase check checkout document", _ID),
        *_each("order invoice transaction receipt ticket", "- name"),
        *_each("tid basket bill bestellnummer bestellnr bestellung belegnummer belegnr", "-"),
        *_each("rechnungsnummer auftragsnummer bonnummer commande pedido idorder", "-"),
        *_each(_NUMBER_OF, "commande facture ticket pedido factura"),
        PIVOT,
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
        *_each(_NUMBER_OF, "client cliente"),
        *_each("customer user client buyer billing contact", "email emailaddress"),
        *_each("email emailaddress emailbilling", "-"),
        *_each("customer user client member shopper buyer household", "- name"),
        *_each("kunde cliente", "-"),
    ],
    "date": [
        *_each(_ORDER + " purchase sale sales", "date datetime timestamp"),
        *_each("date datetime timestamp createdat orderedat placedat purchasedat", "-"),
        *_each("dateordered datecreated dateofpurchase orderpurchasetimestamp", "-"),
        *_each("created datum bestelldatum fecha datedecommande fechadepedido", "-"),
    ],
    "time": [*_each("order transaction purchase", "time"), "time", "timeofday"],
    "quantity": [
        *_each("quantity qty", "- ordered sold purchased"),
        *_each("order item product lineitem transaction sales", "quantity qty"),
        *_each("units unitssold menge anzahl quantite cantidad", "-"),
    ],
    "status": [
        *_each("order - financial payment transaction line lineitem", "status"),
        *_each("event receipt transaction document invoice", "type"),
        *_each("orderstate paymentstate statut bestellstatus", "-"),
    ],
    "cancelled": [
        *_each("cancelled canceled iscancelled iscanceled", "- at on date"),
        *_each("void voided", "at on date"),
    ],
    "void": _each("void voided isvoid isvoided", "-"),
    "number": _each("ordernumber ordersequence", "-"),
    "weekday": _each("orderdow dow weekday dayofweek orderdayofweek", "-"),
    "hour": _each("orderhourofday hour hourofday orderhour", "-"),
    "aisle": _each(
        "aisle subcategory productsubcategory category productcategory itemcategory", "- name"
    ),
    "aisle_id": _each("aisle subcategory category", "id"),
    "department": _each("department dept category productcategory", "- name"),
    "department_id": _each("department dept category", "id"),
    "family": [
        *_each("parent", "sku asin productid productsku id -"),
        *_each("handle producthandle itemgroupid", "-"),
    ],
    "line_type": _each("itemization lineitem orderitem line", "type"),
    "store": _each("store shop branch outlet", "id no number code name -"),
    "till": [*_each("till register terminal kasse caisse caja", "id no nr number -"), "posid"],
    "country": ["country"],
}
ROLE_OF = {header: role for role, headers in reversed(HEADERS.items()) for header in headers}

# Headers that say nothing of whether their products are codes or names.
CODE_OR_NAME = frozenset([*_each("product item article artikel produkt", "-"), *HEADERS["list"]])
# Beside a product's name, these describe it and do not compete with it.
DESCRIPTIONS = frozenset(HEADERS["name"][HEADERS["name"].index("productdescription") :])
BARCODES = frozenset(["upc", "ean", "gtin", "barcode", "isbn"])
# These give the status only if their values say so: a state may be Ohio, and a type may be beer.
MAYBE_STATUS = frozenset(
    _each("state type event eventname action ordertype saletype etat estado", "-")
)
# Some systems number each line under these headers, and others the product or the order.
MAYBE_LINE_ID = frozenset(_each("item transaction txn trans", "- id no nr num number key"))
NUMBERED = re.compile(r"(item|product|sku|article|v|x|col|column|)(\d+)")

MISSING = [
    *("", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NaT"),
    *("NULL", "null", "Null", "(null)", "None", "\\N"),
]
# A code that stands for "no code" when several names share it.
NO_CODE = r"(?i)^([-?.]+|0+(\.0+)?|-1|none|n/?a|no ?sku|unknown|misc|custom|tbd|\(blank\))$"
NO_CUSTOMER = [
    *(
        f"{who}{what}"
        for who in ("guest", "anonymous", "unknown", "walk-in", "walk in", "walkin", "cash", "no")
        for what in ("", " customer", " client", " user", " sale", " sales", " checkout")
    ),
    *("-", "--", "?", "none", "(none)", "(blank)", "(not set)", "default customer"),
    *("gast", "laufkunde", "barverkauf", "invité", "client de passage", "invitado"),
]
TRUE = ["true", "t", "yes", "y", "x", "wahr", "vrai"]
FALSE = ["false", "f", "no", "n", "falsch", "faux", "?", "-"]

# Statuses are matched in lower case, with spaces between their words.
# A refunded order is not here: a return does not undo the purchase before it.
CANCELLED = (
    r"\b(cancell?ed|void(ed)?|failed|declined|rejected|denied|abandoned"
    r"|storniert|abgelehnt|annul[eé]e?|refus[eé]e?|(cancel|anul|rechaz)ad[oa])\b"
    r"|^(wc )?(cancel|trash|(checkout )?draft|refund|return|credit (note|memo)|storno)\b"
)
STILL_BOUGHT = r"\b(not|non|nicht|partial(ly)?|requested)\b|^(refund|return|cancel\w*) (de|rej|fai)"
BROWSING = (
    r"^((page|product|item|detail) ?)?(view(ed)?|pv|click(ed)?|impression|search)( item)?$"
    r"|^((add(ed)?|removed?) ?(to|from) ?)?(cart|basket|wish ?list)$|^begin checkout$"
)
BOUGHT = r"^(complete[d]?|closed|paid|processing|pending|shipped|delivered|sale|purchase|order)$"

_TOTAL = r"(grand|sub|order|invoice|receipt)[- ]?totals?|gesamtergebnis|zwischensumme|sous-total"
# Total is also a brand, so it takes more than that word to set a product aside.
SUBTOTAL = rf"(?i)^\s*({_TOTAL}):?\s*$"
TOTAL = (
    rf"(?i)^\s*(({_TOTAL}|total(s|e|es)?|totaal|summe|gesamt)"
    r"(:.*| [\d(#].*| (for|of|order|invoice|receipt)s?\b.*| (sales|amount|g[eé]n[eé]ral))?"
    r"|sum|all|.* total)\s*$"
)
# A line that a report prints above or below its rows.
REMARK = (
    r"(?i)^(#+ \D|#\w+:|\(?\d+ (rows?|records?)\b( \w+)?[.)]?$|page \d+ of \d|end of report"
    r"|report (generated|exported|printed|created|run)\b|[-=+]{3,}$"
    r"|(generated|exported|printed)(:| (on|at|by)\b| \d+[-/.]))"
)
# Names of sheets and files that hold no purchases, though they may look as if they did.
NOTES = re.compile(r"(?i)(notes?|read ?me|cover|info|about|instructions|summary|legend)\b")
RETURNS = re.compile(
    r"(?i)((sales|order|customer) )?(returns?|returned|refunds?|refunded|credit notes|voids"
    r"|cancell?ed|cancellations|retouren|retours|devoluciones)\b"
)
# Quantities as they are written in a list of products.
QUANTITIES = (
    r"^\s*(\d+) ?[x\u00d7*] ",
    r" [x\u00d7*] ?(\d+)\s*$",
    r"\((?:[x\u00d7]|(?i:qty:?) )?(\d+)\)\s*$",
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
    Export(
        "Clover",
        signature=["Line Item Date", "Order Payment State"],
        columns={"line_type": ["Service Charge"]},
    ),
)
