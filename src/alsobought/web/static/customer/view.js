// Customer: what one person buys, who shops like them, and what those people suggest.

import { html, useState } from "vendor/preact.js";
import { Graph } from "customer/graph.js";
import { link } from "lib/address.js";
import { ask, useLoaded } from "lib/data.js";
import { counted, percent, whole } from "lib/format.js";
import { Offers } from "ui/offers.js";
import { Card, Heading, Legend, Meter, Ranking } from "ui/parts.js";
import { CustomerPicker } from "ui/picker.js";
import { Empty, Loaded } from "ui/states.js";

const SHOWN = 10;

function History({ profile, colours }) {
  const [all, setAll] = useState(false);
  const { history, orders } = profile;
  const rows = history.slice(0, all ? undefined : SHOWN).map((product) => ({
    label: html`
      <span title=${product.name}>${product.name}</span>
    `,
    value: product.times,
    text: whole(product.times),
    colour: colours.of(product),
  }));
  const toggle = html`
    <button class="button" onClick=${() => setAll(!all)}>
      ${all ? "Show fewer" : `Show all ${whole(history.length)}`}
    </button>
  `;
  return html`
    <${Card}
      title="History"
      hint="How many of their ${counted(orders, "order")} had each product."
      tools=${history.length > SHOWN && toggle}
    >
      <${Ranking} rows=${rows} most=${orders} />
    <//>
  `;
}

const Neighbours = ({ neighbours }) => html`
  <${Card}
    title="Who shops like them"
    hint="Similarity is the products that both bought, out of those that either did."
  >
    <table class="neighbours">
      <thead>
        <tr>
          <th>Customer</th>
          <th class="number">Shared</th>
          <th class="number">Union</th>
          <th class="number">Similarity</th>
        </tr>
      </thead>
      <tbody>
        ${neighbours.map(
          ({ neighbour, shared, union, jaccard }) => html`
            <tr>
              <td class="clipped">
                <a href=${link("customer", { id: neighbour })}>${neighbour}</a>
              </td>
              <td class="number">${whole(shared)}</td>
              <td class="number">${whole(union)}</td>
              <td class="number">
                <span class="gauge">
                  <${Meter} share=${jaccard / neighbours[0].jaccard} />
                  <span>${percent(jaccard)}</span>
                </span>
              </td>
            </tr>
          `,
        )}
      </tbody>
    </table>
  <//>
`;

function Profile({ profile, shop, open }) {
  const { neighbours, recommendations, customer } = profile;
  const voted = recommendations.filter(({ source }) => source === "neighbours");
  const tryOut = html`
    <a class="button" href=${link("checkout", { customer })}>Try at check-out</a>
  `;
  return html`
    <div class="columns wider-first">
      <${Card}
        title="From neighbours to products"
        hint="Neighbours are the customers who shop most like this one. Each band to a product is one who buys it."
      >
        ${
          neighbours.length
            ? html`
                <${Graph}
                  profile=${profile}
                  offers=${voted}
                  colours=${shop.colours}
                  onNeighbour=${open}
                />
                <${Legend} products=${voted} shop=${shop} />
              `
            : html`
                <${Empty} title="No neighbours">Nobody else has bought any of their products.<//>
              `
        }
      <//>
      <${Card}
        title="Recommendations"
        hint="By their neighbours’ votes."
        tools=${tryOut}
        kind="dense"
      >
        ${
          recommendations.length
            ? html`
                <${Offers} offers=${recommendations} colours=${shop.colours} />
              `
            : html`
                <${Empty} title="Nothing new to offer">They have bought every product.<//>
              `
        }
      <//>
    </div>
    <div class="columns">
      <${History} key=${customer} profile=${profile} colours=${shop.colours} />
      ${
        neighbours.length > 0 &&
        html`
          <${Neighbours} neighbours=${neighbours} />
        `
      }
    </div>
  `;
}

export function Customer({ shop, params, update }) {
  const id = params.get("id");
  const loaded = useLoaded(() => ask("customer", { customer: id }), [id]);
  if (!shop.customers) {
    return html`
      <div class="card">
        <${Empty} title="The data has no customers">
          Its orders do not say who placed them. The rules, and a guest’s check-out, work without.
        <//>
      </div>
    `;
  }
  const profile = loaded.value;
  const open = (customer) => update({ id: customer }, { step: true });
  const bought =
    profile &&
    `${counted(profile.orders, "order")}, with ${counted(profile.history.length, "different product")}.`;
  return html`
    <${Heading}
      title=${profile ? `Customer ${profile.customer}` : "Customer"}
      hint=${profile && id === null ? `One of the regulars, as an example: ${bought}` : bought}
    >
      <${CustomerPicker} label="Another customer" onPick=${open} />
    <//>
    <${Loaded} from=${loaded} label="Finding their neighbours">
      ${() =>
        profile
          ? html`
              <${Profile} profile=${profile} shop=${shop} open=${open} />
            `
          : html`
              <${Empty} title="No such customer">${`No order has the customer ${id}.`}<//>
            `}
    <//>
  `;
}
