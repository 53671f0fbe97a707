"""Put the front end into a page: one that links to its files, or one that holds them all.

Modules import each other by bare names, such as `lib/format.js`. An import map then says where
each one is, so the explorer and the report run the same code with no build step.
"""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any

STATIC = Path(__file__).with_name("static")
_FONT = "../vendor/inter.woff2"
_STYLES = ("base", "layout", "controls", "lists", "rules", "people")
_KINDS = {".js": "text/javascript", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


def explorer_page(*, locked: bool) -> str:
    """Return the page that fetches its data. It holds none, so anyone may have it."""
    return _page("alsobought", {"locked": locked}, inline=False)


def report_page(overview: dict[str, Any], rules: dict[str, Any]) -> str:
    """Return a page that needs nothing else, and is allowed to fetch nothing."""
    licences = _text("vendor/LICENSES.txt")
    page = _page(overview["title"], {"overview": overview, "rules": rules}, inline=True)
    return f"{page}<!-- The licences of the libraries in this file:\n\n{licences}-->\n"


def _text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _page(title: str, given: dict[str, Any], *, inline: bool) -> str:
    def address(name: str) -> str:
        if not inline:
            return f"./static/{name}"
        path = STATIC / name
        return f"data:{_KINDS[path.suffix]};base64,{b64encode(path.read_bytes()).decode()}"

    names = sorted(path.relative_to(STATIC).as_posix() for path in STATIC.glob("*/*.js"))
    modules = {name: address(name) for name in names if not name.startswith("docs/")}
    imports, start = _script_json({"imports": modules}), 'import "app/main.js";'
    hashes = " ".join(
        f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
        for script in (imports, start)
    )
    source = "data:" if inline else "'self'"
    policy = (
        f"default-src 'none'; script-src {source} {hashes}; style-src 'unsafe-inline'; "
        f"font-src {source}; img-src {source}; base-uri 'none'; form-action 'none'"
    )
    styles = "\n".join(_text(f"styles/{name}.css") for name in _STYLES)
    return Template(_text("page.html")).substitute(
        title=escape(title),
        policy=policy if inline else f"{policy}; connect-src 'self'",
        icon=address("icon.svg"),
        styles=styles.replace(_FONT, address(_FONT.removeprefix("../"))),
        imports=imports,
        given=_script_json(given),
        start=start,
    )


def _script_json(value: object) -> str:
    """Write JSON in which no text can end the script element around it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
