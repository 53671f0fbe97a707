// The rules from each department to each other one: how many, and how strong.

import { html, useMemo } from "vendor/preact.js";
import { HIGHLIGHT } from "lib/colours.js";
import { capitalised, compact, counted, times } from "lib/format.js";
import { Chart, tip } from "ui/chart.js";
import { heatMap } from "ui/heatmap.js";
import { Card, Segments } from "ui/parts.js";

const MOST = 16;

/** The largest departments that have any rule. They stay in place as the filters change. */
function groupsWithRules(book, shop) {
  const used = new Set(book.products.map((product) => product[book.level]));
  return shop.groups.map(({ name }) => name).filter((name) => used.has(name));
}

/** Each cell's number of rules, and their lift taken together: shared orders over expected ones. */
function tally(book, rules, names) {
  const places = Int32Array.from(book.products, (product) => names.indexOf(product[book.level]));
  const cells = names.map(() => names.map(() => ({ rules: 0, shared: 0, expected: 0 })));
  for (const i of rules) {
    const cell = cells[places[book.left[i]]]?.[places[book.right[i]]];
    if (!cell) continue;
    cell.rules++;
    cell.shared += book.count[i];
    cell.expected += book.count[i] / book.lift[i];
  }
  return cells.map((row) =>
    row.map(({ rules, shared, expected }) => ({ rules, lift: rules && shared / expected })),
  );
}

export function Departments({ book, rules, filters, measure, shop, change, update }) {
  const { level } = book;
  const all = useMemo(() => groupsWithRules(book, shop), [book]);
  if (!all.length) {
    const hint =
      "The data has no aisles or departments. With a catalogue that has, " +
      "a heat map here shows which of them sell together.";
    return html`
      <${Card} title="Between departments" hint=${hint} />
    `;
  }
  const names = all.slice(0, MOST);
  const labels = names.map(capitalised);
  const isChosen = (row, column) => names[row] === filters.from && names[column] === filters.to;

  function option({ width }) {
    const cells = tally(book, rules, names);
    const text = {
      interval: 0,
      hideOverlap: false,
      width: width < 420 ? 72 : 100,
      overflow: "truncate",
    };
    function describe(row, column) {
      const { rules, lift } = cells[row][column];
      const together = rules && `Taken together, a lift of ${times(lift)}`;
      return tip(`${labels[row]} → ${labels[column]}`, counted(rules, "rule"), together);
    }
    return heatMap({
      rows: labels,
      columns: labels,
      values: cells.map((row) => row.map((cell) => cell[measure])),
      show: measure === "lift" ? times : compact,
      scale: Math.log,
      numbered: (width - text.width) / names.length > 34,
      labels: { rows: text, columns: { ...text, rotate: width < 420 ? 90 : 45 } },
      cell: (row, column) => isChosen(row, column) && { itemStyle: { color: HIGHLIGHT } },
      describe,
    });
  }

  function onClick({ value: [column, row] }) {
    change(
      isChosen(row, column) ? { from: null, to: null } : { from: names[row], to: names[column] },
    );
  }

  const select = (side) => html`
    <select
      aria-label="${capitalised(side)} ${level}"
      value=${filters[side]}
      onChange=${({ target }) => change({ [side]: target.value })}
    >
      <option value="">${capitalised(side)} any</option>
      ${all.map(
        (name) => html`
          <option value=${name}>${capitalised(name)}</option>
        `,
      )}
    </select>
  `;
  const choices = { rules: "Rules", lift: "Lift" };
  const shade = html`
    <${Segments}
      label="Shade by"
      choices=${choices}
      value=${measure}
      onChange=${(heat) => update({ heat })}
    />
  `;
  const which = all.length > MOST ? `, for the ${MOST} largest` : "";
  return html`
    <${Card}
      title="Between ${level}s"
      hint="Rules from each row to each column${which}."
      tools=${shade}
    >
      <${Chart}
        label="A heat map of rules between ${level}s"
        height=${380}
        option=${option}
        inputs=${[rules, measure, filters.from, filters.to]}
        onClick=${onClick}
      />
      <div class="selects">
        ${select("from")}
        <span aria-hidden="true">→</span>
        ${select("to")}
      </div>
    <//>
  `;
}
