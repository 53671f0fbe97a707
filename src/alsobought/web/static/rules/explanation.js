// One rule in a plain sentence, with the counts behind it.

import { html } from "vendor/preact.js";
import { EDGE } from "lib/colours.js";
import { counted, multiple, percent, whole } from "lib/format.js";
import { Meter } from "ui/parts.js";

const FALSE_DISCOVERY_RATE = 0.05; // as for `rules --significant`

const bold = (text) => html`
  <b><bdi>${text}</bdi></b>
`;

function comparison(lift) {
  if (lift >= 1.05) return [bold(`${multiple(lift)} times`), " as often as usual."];
  if (lift >= 0.95) return [bold("about as often"), " as usual."];
  return [bold(`${percent(1 - lift)} less often`), " than usual."];
}

/** Says how far the rule would hold for other customers. */
function verdict({ count, customers, support, lift, adjusted_lift, q_value }, hasCustomers) {
  const who = hasCustomers ? `, from ${counted(customers, "customer")}` : "";
  const facts = `The two are together in ${percent(support)} of all orders${who}.`;
  const allowing = "Allowing for basket sizes, they meet";
  if (hasCustomers && customers === 1 && count > 1) return `${facts} That may be just a habit.`;
  if (q_value <= FALSE_DISCOVERY_RATE)
    return `${facts} ${allowing} ${multiple(adjusted_lift)} times as often as by chance.`;
  if (lift < 1.05) return facts;
  if (adjusted_lift < 1.05) return `${facts} ${allowing} about as often as by chance, or less.`;
  return `${facts} That is too little evidence to rule out chance.`;
}

export function Explanation({ rule, orders, hasCustomers, onSwap }) {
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
          ${`${verdict(rule, hasCustomers)} `}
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
