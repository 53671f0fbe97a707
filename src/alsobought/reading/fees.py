"""Recognise lines that are not goods: postage, tips, charges, discounts and adjustments.

A name is a fee's only if all of it says so. `Next Day Carriage` is one, and `French Carriage
Lantern`, `Steak Tips` and `Shipping Box` are not.
"""

from collections import Counter

import polars as pl

from alsobought.errors import listed, option
from alsobought.kernels.jit import Flags
from alsobought.reading.cells import as_status


def _any(words: str) -> str:
    """Match one of these words. An underscore is a space within a phrase."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


def _phrase(heads: str, qualifiers: str) -> str:
    """Match one of the heads, with nothing around it but qualifiers and further heads."""
    other = _any(f"{qualifiers} {heads} and for of to by de")
    return f"(?:{other} )*{_any(heads)}(?: {other})*"


_CHARGE = "charges? costs? rate"
_DELIVERY = (
    "postage shipping delivery freight handling p_and_p s_and_h versand versandkosten "
    "lieferkosten livraison frais_de_port env[ií]o"
)
_SERVICE_LEVELS = (
    r"next same \d+(?:st|nd)? days? hours? overnight saturday sunday weekend standard express "
    "expedited economy priority premium free flat local home domestic international overseas "
    "worldwide uk eu europe us usa mainland extra additional return dotcom online web order "
    f"{_CHARGE}"
)
_CARRIERS = (
    "first second class special tracked signed recorded ground air courier royal_mail ups usps "
    "dhl dpd fedex packing packaging post insurance protection upgrade route frais gastos zone "
    "service discount tax"
)
_CHARGED_FOR = (
    "service bank card credit_card payment processing packing packaging bags? carrier_bag "
    "plastic_bag paper_bag cover corkage booking admin minimum_order small_order late restocking "
    "convenience misc miscellaneous other extra additional table"
)
_NAMES = (
    _phrase(_DELIVERY, f"{_SERVICE_LEVELS} {_CARRIERS}"),
    r"(?:postage|shipping|delivery|carriage) to(?: \w+){1,2}",
    _phrase("carriage", f"{_SERVICE_LEVELS} packing"),
    "flat rate|(?:route )?package protection",
    _phrase("tips? gratuity gratuities trinkgeld pourboire propina", "auto driver staff delivery"),
    _phrase(
        "discounts? coupons? rabatt remise descuento",
        "order staff employee member loyalty promo promotional manual trade volume store code",
    ),
    r"(?:discount|coupon) \w*\d\w*",
    _phrase("adjust adjustments? rounding write_off", "manual price balance cash stock bad_debt"),
    _phrase("tax vat gst hst pst mwst tva", "sales state city county local standard reduced"),
    f"(?:{_any(_CHARGED_FOR)} )+(?:charges?|levy|tax)",
    "(?:.+ )?surcharges?|(?:sales|agent|agency|marketplace|platform) commission",
    # A Fee is also a fairy, in German.
    rf"(?:(?:{_any(_CHARGED_FOR)}|{_any(_DELIVERY)}|{_any(_SERVICE_LEVELS)}"
    "|amazon|ebay|paypal|platform|transaction|set ?up|cancell?ation|recycling|environmental|eco"
    "|rush|pickup|minimum|cod|checkout|regulatory) )*fees?",
    r"(?:(?:single use|plastic|paper) )?(?:carrier|checkout) bag",
    r"(?:(?:bottle|can|container|crate) )?deposits?|pfand(?: \d+)*",
    "manual(?: entry)?|custom amount|post and pack(?:ing|aging)",
)
_NAME = f"^(?:{'|'.join(_NAMES)})$"
# An amount, as in `Tip 15%` or `Bag charge 10p`.
_AMOUNT = r"[$£€] ?[\d.,]+|[\d.,]+ ?(?:%|€|p\b)"
# A label and its particulars, as in `Shipping: UPS Ground` or `Discount (SUMMER10)`.
_LABELLED = (
    r"^\s*(?:(?:shipping|discount|coupon|service charge|fee)\s*[:(]|(?:discount|coupon) code )"
)
_CODE = "(?i)^(?:postage|shipping|delivery|freight)$"
# What exports write under a line's type, or under a heading such as Clover's `Service Charge`.
_MARK = (
    "^(?:shipping|postage|freight|fees?|tax|coupon|discount|tip|gratuity|service ?charge|surcharge"
    "|adjustment|custom amount|true)$"
)


def named_as_fees(names: pl.Series) -> Flags:
    """Mark the names that are wholly a fee's.

    >>> named_as_fees(pl.Series(["Next Day Carriage", "FRENCH CARRIAGE LANTERN"])).tolist()
    [True, False]
    """
    names = names.cast(pl.String)
    # Most codes have no word in them, and are spared the tidying.
    marked = names.str.contains("[A-Za-z]{3}|&").fill_null(False).to_numpy().copy()
    text = names.filter(marked).str.to_lowercase().str.normalize("NFC")
    words = (
        text.str.replace_all(_AMOUNT, " ")
        .str.replace_all("&", " and ")
        .str.replace_all(r"[\W_]+", " ")
        .str.strip_chars()
    )
    marked[marked.copy()] = (words.str.contains(_NAME) | text.str.contains(_LABELLED)).to_numpy()
    return marked


def fees_among(products: pl.DataFrame) -> Flags:
    """Mark the fees in a catalogue. A code such as POSTAGE counts, whichever carrier it names."""
    codes = products["product"].cast(pl.String).str.contains(_CODE).to_numpy()
    marked: Flags = named_as_fees(products["name"]) | codes
    return marked


def marked_as_fees(line_types: pl.Series) -> pl.Series:
    """Mark the values of an export's column of line types that mean a fee."""
    return as_status(line_types).str.contains(_MARK)


def fee_notes(fees: Counter[tuple[str, str]]) -> list[str]:
    """Name the fees for the summary, given the lines of each id and name."""
    named = {code for code, name in fees if code != name}  # some lines have the id alone
    ranked = sorted(fees, key=lambda fee: (-fees[fee], fee))
    names = dict.fromkeys(name for _, name in ranked if name not in named)
    note = f"Set aside as fees: {listed(names, 20)}. {option('keep_fees', True)} keeps them."
    return [note] if names else []
