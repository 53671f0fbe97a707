// Small pieces that several views use.

import { html, useId } from "vendor/preact.js";
import { capitalised } from "lib/format.js";

export function Card({ title, hint, tools, kind = "", children }) {
  const id = useId();
  return html`
    <section class="card ${kind}" aria-labelledby=${id}>
      <header>
        <div>
          <h2 id=${id}>${title}</h2>
          ${
            hint &&
            html`
              <p class="hint">${hint}</p>
            `
          }
        </div>
        ${tools}
      </header>
      ${children}
    </section>
  `;
}

export const Heading = ({ title, hint, children }) => html`
  <div class="heading">
    <div>
      <h1>${title}</h1>
      <p class="hint">${hint}</p>
    </div>
    ${children}
  </div>
`;

/** A choice of one among `choices`, which maps values to labels. */
export const Segments = ({ label, choices, value, onChange }) => html`
  <div class="segments" role="group" aria-label=${label}>
    ${Object.entries(choices).map(
      ([each, text]) => html`
        <button aria-pressed=${each === value} onClick=${() => onChange(each)}>${text}</button>
      `,
    )}
  </div>
`;

export const Dot = ({ colour }) => html`
  <span class="dot" style=${{ background: colour }} />
`;

export const Meter = ({ share, colour }) => html`
  <span class="meter">
    <span style=${{ width: `${100 * Math.min(share, 1)}%`, background: colour }} />
  </span>
`;

/** Where a product is shelved, or failing that its id. */
export function shelfOf({ product, name, aisle, department }) {
  const place = [...new Set([department, aisle])].filter(Boolean).map(capitalised).join(" › ");
  return place || (product === name ? "" : product);
}

export const ProductName = ({ product, colours }) => html`
  <span class="product" title=${`${product.name}\n${shelfOf(product)}`.trim()}>
    ${
      colours.level &&
      html`
        <${Dot} colour=${colours.of(product)} />
      `
    }
    <bdi>${product.name}</bdi>
  </span>
`;

/** The colours that these products use, by name. */
export function Legend({ products, shop }) {
  const { level, ofGroup } = shop.colours;
  if (!level) return null;
  const present = new Set(products.map((product) => product[level]));
  const grey = ofGroup(null);
  const names = shop.groups
    .map((group) => group.name)
    .filter((name) => present.has(name) && ofGroup(name) !== grey);
  return html`
    <ul class="legend" aria-label="Colours by ${level}">
      ${names.map(
        (name) => html`
          <li>
            <${Dot} colour=${ofGroup(name)} />
            ${capitalised(name)}
          </li>
        `,
      )}
      ${
        names.length < present.size &&
        html`
          <li>
            <${Dot} colour=${grey} />
            Other
          </li>
        `
      }
    </ul>
  `;
}

/** A ranking. Each row has a `label`, a `value` and its `text`, and may have a `colour`. */
export function Ranking({ rows, most = rows[0]?.value }) {
  return html`
    <ol class="ranking">
      ${rows.map(
        ({ label, value, text, colour }) => html`
          <li>
            <span class="clipped">${label}</span>
            <${Meter} share=${value / most} colour=${colour} />
            <span class="number">${text}</span>
          </li>
        `,
      )}
    </ol>
  `;
}
