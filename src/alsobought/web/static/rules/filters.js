// The search box, the three sliders and the switch.

import { html, useId, useMemo, useState } from "vendor/preact.js";
import { capitalised, counted } from "lib/format.js";

const ROUND = [1, 1.1, 1.2, 1.3, 1.5, 1.7, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9];

/** Moves the decimal point in the text, where no rounding can creep in: 0.07 gives exactly 7. */
function shifted(value, places) {
  const [digits, exponent] = value.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}

/** Zero, which lets all through, and then round numbers at about equal ratios. */
function roundStops(least, most) {
  const stops = [0];
  for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++) {
    stops.push(...ROUND.map((n) => shifted(n, power)).filter((n) => n >= least && n <= most));
  }
  return stops;
}

function Slider({ name, hint, unit, stops, value, onChange }) {
  const id = useId();
  const [draft, setDraft] = useState(null); // what is being typed, such as "0."
  const places = unit === "%" ? 2 : 0;
  const shown = value ? `${shifted(value, places)}` : "";
  const position = Math.max(
    stops.findLastIndex((stop) => stop <= value),
    0,
  );

  function type({ target }) {
    setDraft(target.value);
    const typed = Number(target.value.replace(",", ".").replace(/[%×x]/, ""));
    if (Number.isFinite(typed) && typed >= 0) onChange(shifted(typed, -places));
  }
  return html`
    <div class="field slider">
      <label class="label" for=${id}>${name}</label>
      <span class="amount">
        at least
        <input
          aria-label="Least ${name.toLowerCase()}, typed"
          inputmode="decimal"
          placeholder="0"
          value=${draft ?? shown}
          onInput=${type}
          onBlur=${() => setDraft(null)}
        />
        ${unit}
      </span>
      <input
        id=${id}
        type="range"
        min="0"
        max=${stops.length - 1}
        value=${position}
        aria-valuetext=${value ? `at least ${shown}${unit}` : "any"}
        aria-describedby="${id}-hint"
        style=${{ "--filled": `${(100 * position) / (stops.length - 1 || 1)}%` }}
        onInput=${({ target }) => {
          setDraft(null);
          onChange(stops[target.value]);
        }}
      />
      <span class="hint" id="${id}-hint">${hint}</span>
    </div>
  `;
}

export function Filters({ book, shop, filters, change }) {
  const { support, lift } = book.ranges;
  const stops = useMemo(
    () => ({
      support: roundStops(support.least, support.most),
      confidence: Array.from({ length: 101 }, (_, i) => i / 100),
      lift: roundStops(1, lift.most),
    }),
    [book],
  );
  const slider = (name, unit, hint) => html`
    <${Slider}
      name=${capitalised(name)}
      ...${{ unit, hint, stops: stops[name], value: filters[name] }}
      onChange=${(value) => change({ [name]: value || null })}
    />
  `;
  const least = Math.ceil(Math.max(filters.support, support.least) * book.orders - 1e-9);
  const [shelf] = shop.levels;
  return html`
    <div class="card filters" role="search">
      <div class="field">
        <label class="field">
          <span class="label">Product</span>
          <input
            class="search"
            type="search"
            placeholder="Search by name"
            value=${filters.text}
            onInput=${({ target }) => change({ q: target.value })}
          />
        </label>
        <label class="switch">
          <input
            type="checkbox"
            role="switch"
            disabled=${!shelf}
            checked=${filters.across}
            onChange=${({ target }) => change({ across: target.checked ? 1 : null })}
          />
          ${shelf ? `Only across ${shelf}s` : "Across aisles: the data has none"}
        </label>
      </div>
      ${slider("support", "%", `How common: in ${counted(least, "order")} or more`)}
      ${slider("confidence", "%", "How often the second comes with the first")}
      ${slider("lift", "×", "How many times more often than usual")}
    </div>
  `;
}
