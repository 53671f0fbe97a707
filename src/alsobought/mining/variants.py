"""Gather the sizes, colours and flavours of one product into a family."""

import re
import unicodedata
from collections import Counter
from typing import Any

import polars as pl

from alsobought.errors import InputError, option
from alsobought.orders import Orders
from alsobought.orders.labels import NAME_WITH_ID

_UNITS = (
    "mg|g|gr|kg|ml|cl|l|lt|ltr|litres?|liters?|oz|fl ?oz|ounces?|lbs?|gal|gallons?|qt|pints?"
    '|mm|cm|m|inch|inches|ft|"|gb|tb|ct|count|pk|packs?|pcs?|pieces?'
)
_NUMBER = r"\d+(?:[.,/]\d+)?"
_SIZE = re.compile(
    rf"(?<![\w.])(?:(?:{_NUMBER} ?[x\u00d7] ?)?{_NUMBER}[ -]?(?:{_UNITS})"
    r"|(?:set|pack|box)(?: of |/| )\d+|s/\d+|size (?:\d\S*|x*[sml])"
    r"|(?:(?:extra|x+)[ -]?)?(?:small|large)|medium|mini|regular|x+[sl]|\dxl)(?!\w)",
    re.IGNORECASE,
)
# At the end, or after a dash, a slash, a comma or a bracket, a lone S, M or L is a size too.
_LETTER_SIZE = re.compile(r"(?: - |[/,(] ?)[sml](?= ?(?:[/,)]|- |$))| [sml]$", re.IGNORECASE)
_WORD = re.compile(r"\w+(?:['\u2019.]\w+)*[%+]?")
_COLOURS = (
    "red blue green yellow pink purple orange black white grey gray brown beige ivory navy teal "
    "turquoise lilac violet burgundy maroon khaki charcoal silver gold multicolour multicolor "
    "polkadot retrospot spot spotty stripe striped gingham paisley "
    "rot blau grün gelb rosa schwarz weiss grau rouge bleu vert jaune noir blanc gris "
    "rojo azul verde amarillo negro blanco"
)
_FLAVOURS = (
    "plain original vanilla chocolate caramel cinnamon mint peppermint strawberry raspberry "
    "blueberry blackberry blackcurrant cranberry berry cherry peach apricot mango pineapple "
    "pomegranate apple pear grape banana lemon lime grapefruit tangerine watermelon coconut "
    "lavender flavor flavour flavored flavoured"
)
_VARIANTS = frozenset(f"{_COLOURS} {_FLAVOURS}".split())
# These go with the colour or flavour that follows them.
_SHADES = frozenset(["light", "dark", "pale", "bright", "and", "with"])
# These cannot name a product by themselves: Organic Mango is no flavour of Organic.
_DESCRIPTIONS = (
    "organic fresh frozen dried whole sliced chopped diced raw ripe wild sweet baby seedless "
    "natural pure bag of the and"
)
_DESCRIPTIVE = frozenset(_DESCRIPTIONS.split())
# Before these, a colour or a fruit makes another product: black pepper, green beans, coconut oil.
_KINDS = frozenset(["bean", "beans", "pepper", "oil", "milk", "butter", "cheese", "sauce", "chips"])
_PUNCTUATED = re.compile(r" - |[(,/]")
_ANY_SEQUENCE = 4  # names of so many words are alike in any sequence; Table Lamp is no Lamp Table


def family_names(orders: Orders, job: str) -> pl.Series:
    """Return each product's family: the one that the data gives it, or else one from its name.

    A product that is like no other is a family of its own.
    """
    products = orders.products
    ids, names = products["product"].cast(pl.String), products["name"]
    given = products.get_column("family", default=ids.clear(len(ids))).cast(pl.String)
    is_named = (names != ids) | orders.summary.keyed_by_name
    if given.is_null().all() and not is_named.any():
        raise InputError(
            f"{job} needs each product's name or family, and {orders.summary.source} has only ids. "
            f"Give a catalogue with {option('products')}, or name the column with "
            f"{option('family_column')}."
        )
    aisles = products.get_column("aisle", default=ids.clear(len(ids)))
    rows = list(zip(ids, names, given, is_named, aisles, strict=True))
    keys, labels = zip(*(_family(*row) for row in rows), strict=True)
    members: dict[tuple[Any, ...], list[int]] = {}
    for product, key in enumerate(keys):
        members.setdefault(key, []).append(product)
    # A family of one keeps its product's whole name, unless the data names the family.
    titles = {
        key: labels[first] if others or key[0] == "given" else rows[first][1]
        for key, (first, *others) in members.items()
    }
    uses = Counter(titles.values())
    for key, title in titles.items():
        if uses[title] > 1:
            titles[key] = NAME_WITH_ID.format(title, rows[members[key][0]][0])
    return pl.Series("family", [titles[key] for key in keys], pl.String)


def _family(
    product: str, name: str, given: str | None, is_named: bool, aisle: Any
) -> tuple[tuple[Any, ...], str]:
    """Return a key that a family's products share, and what to call the family."""
    if given is not None and given != "0":  # shop systems write 0 for "no parent"
        return ("given", given), given
    words, label = _without_variants(name) if is_named else ((), name)
    return ("named", aisle, words) if words else ("alone", product), label


def _without_variants(name: str) -> tuple[tuple[str, ...], str]:
    """Return what a family's names have in common: as a key, and as it is written.

    >>> _without_variants("PINK KNITTED EGG COSY")[1], _without_variants("Shirt - Navy / M")[1]
    ('KNITTED EGG COSY', 'Shirt')
    """
    text = _SIZE.sub(" ", _LETTER_SIZE.sub(" ", unicodedata.normalize("NFKC", name)))
    words = _WORD.findall(text)
    keys = [word.casefold() for word in words]
    varies = [
        key in _VARIANTS and following not in _KINDS
        for key, following in zip(keys, [*keys[1:], ""], strict=False)
    ]
    if len(keys) > 2 and keys[0] == "cream" and keys[1] not in (*_KINDS, "of", "soda"):
        varies[0] = True  # anywhere else it is food, and no colour
    kept = [
        i
        for i, key in enumerate(keys)
        if not (varies[i] or (key in _SHADES and any(varies[i + 1 : i + 2])))
    ]
    if all(keys[i] in _DESCRIPTIVE for i in kept):
        kept = list(range(len(words)))
    common = [keys[i] for i in kept]
    if len(kept) == 1 < len(words) and not _PUNCTUATED.search(name):
        # Brown Sugar and White Sugar are a family, but Milk Chocolate is no flavour of Milk.
        common.insert(int(kept[0] == 0), "")
    key = sorted(common) if len(common) >= _ANY_SEQUENCE else common
    return tuple(key), " ".join(words[i] for i in kept)
