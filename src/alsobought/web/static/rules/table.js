// The rules, a page at a time.

import { html } from "vendor/preact.js";
import { percent, times, whole } from "lib/format.js";
import { ProductName } from "ui/parts.js";

const PAGE = 12;

export const COLUMNS = {
  left: { title: "Orders with" },
  right: { title: "Also have" },
  count: { title: "Orders", show: whole },
  customers: { title: "Customers", show: whole },
  support: { title: "Support", show: percent },
  confidence: { title: "Confidence", show: percent },
  lift: { title: "Lift", show: times },
};

/** A heading sorts one way, then the other, and then gives the usual sequence back. */
function Head({ name, sort, change }) {
  const numeric = "show" in COLUMNS[name];
  const cycle = numeric ? [`-${name}`, name, null] : [name, `-${name}`, null];
  const direction = sort.descending ? "descending" : "ascending";
  return html`
    <th
      class="by-${name} ${numeric ? "number" : ""}"
      aria-sort=${sort.column === name ? direction : undefined}
    >
      <button onClick=${() => change({ sort: cycle[cycle.indexOf(sort.text) + 1] })}>
        ${COLUMNS[name].title}
      </button>
    </th>
  `;
}

const byPointer = (event) => event.detail > 0;

function step(event) {
  const row = event.target.closest("tr");
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button").focus();
  next.click();
}

export function Table({ book, found, sort, page, chosen, colours, change, update, choose }) {
  const names = Object.keys(COLUMNS).filter((name) => name !== "customers" || book.hasCustomers);
  const measures = names.filter((name) => COLUMNS[name].show);
  const last = Math.ceil(found.length / PAGE);
  const shown = Math.min(Math.max(page, 1), last);
  const rules = Array.from(found.subarray((shown - 1) * PAGE, shown * PAGE), (i) => book.rule(i));
  const first = (shown - 1) * PAGE + 1;
  const span = `${whole(first)}–${whole(first + rules.length - 1)} of ${whole(found.length)}`;
  const turn = (label, to) => html`
    <button
      class="button"
      aria-disabled=${to < 1 || to > last}
      onClick=${() => to >= 1 && to <= last && update({ page: to > 1 ? to : null })}
    >
      ${label}
    </button>
  `;
  return html`
    <table class="rules">
      <thead>
        <tr>
          ${names.map(
            (name) => html`
              <${Head} ...${{ name, sort, change }} />
            `,
          )}
        </tr>
      </thead>
      <tbody onKeyDown=${step}>
        ${rules.map(
          (rule) => html`
            <tr
              class=${rule.i === chosen ? "chosen" : ""}
              onClick=${(event) => choose(rule.i, { reveal: byPointer(event) })}
            >
              <td class="by-left">
                <button aria-pressed=${rule.i === chosen}>
                  <${ProductName} product=${rule.left} colours=${colours} />
                </button>
              </td>
              <td class="by-right"><${ProductName} product=${rule.right} colours=${colours} /></td>
              ${measures.map(
                (name) => html`
                  <td class="by-${name} number">${COLUMNS[name].show(rule[name])}</td>
                `,
              )}
            </tr>
          `,
        )}
      </tbody>
    </table>
    <footer class="pages">
      <span class="hint">${span}</span>
      ${turn("Previous", shown - 1)} ${turn("Next", shown + 1)}
    </footer>
  `;
}
