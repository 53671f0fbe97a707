// One rule in a plain sentence, with the counts behind it.

import { html } from "vendor/preact.js";
import { EDGE } from "lib/colours.js";
import { counted, multiple, percent, whole } from "lib/format.js";
import { Meter } from "ui/parts.js";

const FEW_ORDERS = 10;

const bold = (text) => html`
  <b><bdi>${text}</bdi></b>
`;

function comparison(lift) {
  if (lift >= 1.05) return [bold(`${multiple(lift)} times`), " as often as usual."];
  if (lift >= 0.95) return [bold("about as often"), " as usual."];
  return [bold(`${percent(1 - lift)} less often`), " than usual."];
}

export function Explanation({ rule, orders, onSwap }) {
  const { left, right, count, confidence, lift } = rule;
  const bars = [
    [`Orders with ${left.name}`, count, left.orders, undefined],
    ["All orders", right.orders, orders, EDGE],
  ];
  const most = Math.max(confidence, right.orders / orders);
  return html`
    <section class="card explanation" aria-label="The chosen rule">
      <div>
        <p class="sentence" aria-live="polite">
          ${[
            `Of the ${counted(left.orders, "order")} with `,
            bold(left.name),
            `, ${whole(count)} also ${count === 1 ? "has" : "have"} `,
            bold(right.name),
            `. That is ${percent(confidence)}, or `,
            comparison(lift),
          ]}
        </p>
        <p class="hint">
          ${
            count < FEW_ORDERS
              ? "With so few orders, this may be chance. "
              : `The two are together in ${percent(rule.support)} of all orders. `
          }
          <button class="link" onClick=${onSwap}>See it the other way round</button>
        </p>
      </div>
      <div class="evidence">
        <span class="label clipped">How many have ${right.name}</span>
        ${bars.map(
          ([label, some, all, colour]) => html`
            <span class="clipped" title=${label}>${label}</span>
            <${Meter} share=${some / all / most} colour=${colour} />
            <span class="number">
              <b>${percent(some / all)}</b>
              <span class="hint">${` ${whole(some)} of ${whole(all)}`}</span>
            </span>
          `,
        )}
      </div>
    </section>
  `;
}
