// Rules: what sells together.

import { html, useMemo } from "vendor/preact.js";
import { get, useLoaded } from "lib/data.js";
import { capitalised, counted, whole } from "lib/format.js";
import { RuleBook } from "rules/book.js";
import { Departments } from "rules/departments.js";
import { download } from "rules/download.js";
import { Explanation } from "rules/explanation.js";
import { Filters } from "rules/filters.js";
import { Network } from "rules/network.js";
import { Scatter } from "rules/scatter.js";
import { COLUMNS, Table } from "rules/table.js";
import { Card } from "ui/parts.js";
import { Empty, Loaded } from "ui/states.js";

const FILTERS = ["q", "product", "support", "confidence", "lift", "across", "from", "to"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));

function filtersIn(params, shop) {
  const text = (name) => params.get(name) ?? "";
  const number = (name) => (Number.isFinite(+text(name)) ? Math.max(+text(name), 0) : 0);
  return {
    ...Object.fromEntries(["support", "confidence", "lift"].map((name) => [name, number(name)])),
    ...Object.fromEntries(["product", "from", "to"].map((name) => [name, text(name)])),
    text: text("q"),
    across: params.has("across") && shop.levels.length > 0,
  };
}

function sortIn(params) {
  const text = params.get("sort") ?? "";
  const column = text.replace(/^-/, "");
  return Object.hasOwn(COLUMNS, column) ? { text, column, descending: text !== column } : {};
}

/** The filters that have no control of their own at the top. */
function Chips({ book, filters, change }) {
  const product = book.products.find((each) => each.product === filters.product);
  const chips = {
    product: `With ${product?.name ?? filters.product}`,
    from: `From ${capitalised(filters.from)}`,
    to: `To ${capitalised(filters.to)}`,
  };
  return Object.entries(chips)
    .filter(([name]) => filters[name])
    .map(
      ([name, label]) => html`
        <button
          class="chip"
          aria-label="Remove the filter: ${label}"
          onClick=${() => change({ [name]: null })}
        >
          <span class="clipped">${label}</span>
        </button>
      `,
    );
}

function Book({ book, shop, params, update }) {
  const [filters, sort] = [filtersIn(params, shop), sortIn(params)];
  const inputs = [JSON.stringify(filters), sort.text];
  const found = useMemo(() => book.select(filters, sort), inputs);
  // The heat map shows the other departments too, so that one can move from cell to cell.
  const anywhere = useMemo(
    () => (filters.from || filters.to ? book.select({ ...filters, from: "", to: "" }, {}) : found),
    inputs,
  );
  const ids = params.getAll("rule");
  const named = useMemo(() => (ids.length ? book.find(ids) : -1), [JSON.stringify(ids)]);
  const chosen = found.length > 0 && book.rule(named < 0 ? found[0] : named);

  const change = (changes, how) => update({ page: null, rule: null, ...changes }, how);
  const show = ({ left, right }) => update({ rule: [left.product, right.product] });
  function choose(i, { reveal = true } = {}) {
    show(book.rule(i));
    if (reveal) document.querySelector(".explanation").scrollIntoView({ block: "nearest" });
  }
  const shared = { book, found, shop, filters, chosen, change, update, choose };
  const clear = html`
    <button class="button" onClick=${() => change(NO_FILTERS)}>Clear filters</button>
  `;
  const some = found.length < book.size ? `${whole(found.length)} of ` : "";
  const sequence = sort.column
    ? `Sorted by “${COLUMNS[sort.column].title}”`
    : "The strongest come first, allowing for large baskets, habits and luck";

  const results = () => html`
    <${Explanation}
      rule=${chosen}
      orders=${book.orders}
      hasCustomers=${book.hasCustomers}
      onSwap=${() => show({ left: chosen.right, right: chosen.left })}
    />
    <div class="columns wide-first">
      <${Card} title="Rules" hint="${sequence}. Choose one to have it explained.">
        <${Table}
          ...${shared}
          sort=${sort}
          page=${parseInt(params.get("page")) || 1}
          chosen=${chosen.i}
          colours=${shop.colours}
        />
      <//>
      <${Network} ...${shared} />
    </div>
    <div class=${book.level ? "columns wide-first" : "stack"}>
      <${Scatter}
        ...${shared}
        measure=${params.get("y") === "confidence" ? "confidence" : "lift"}
      />
      <${Departments}
        ...${shared}
        rules=${anywhere}
        measure=${params.get("heat") === "lift" ? "lift" : "rules"}
      />
    </div>
  `;
  return html`
    <div class="heading">
      <div class="inline">
        <h1>What sells together</h1>
        <span class="count" role="status">${some}${counted(book.size, "rule")}</span>
        <${Chips} ...${shared} />
      </div>
      <div class="inline">
        ${FILTERS.some((name) => params.has(name)) && chosen && clear}
        <button class="button" disabled=${!chosen} onClick=${() => download(book, found)}>
          Download CSV
        </button>
      </div>
    </div>
    <${Filters} ...${shared} />
    ${
      chosen
        ? results()
        : html`
            <div class="card">
              <${Empty} title="No rule passes these filters" action=${clear}>
                Lower a slider, or search for another product.
              <//>
            </div>
          `
    }
  `;
}

export function Rules(props) {
  const loaded = useLoaded(
    async () => new RuleBook(await get("rules"), props.shop.colours.level),
    [],
  );
  return html`
    <${Loaded} from=${loaded} label="Finding the rules">
      ${(book) =>
        book.size
          ? html`
              <${Book} book=${book} ...${props} />
            `
          : html`
              <${Empty} title="There are no rules">No two products share enough orders.<//>
            `}
    <//>
  `;
}
