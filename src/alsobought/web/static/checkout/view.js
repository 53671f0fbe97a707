// Check-out: fill a cart, and watch the offers change.

import { html } from "vendor/preact.js";
import { Cart, Shopper } from "checkout/cart.js";
import { ask, useLoaded } from "lib/data.js";
import { Offers } from "ui/offers.js";
import { Card, Heading, Legend } from "ui/parts.js";
import { Empty, Loaded } from "ui/states.js";

/** The button that was pressed is about to go, so the keyboard's place moves to its card. */
function keepFocus(event) {
  const card = event?.target.closest("section");
  card?.setAttribute("tabindex", "-1");
  card?.focus({ preventScroll: true });
}

function Lists({ answer, shop, onAdd }) {
  const list = (offers, empty) =>
    offers.length
      ? html`
          <${Offers} offers=${offers} colours=${shop.colours} onAdd=${onAdd} />
        `
      : empty;
  const noHistory = html`
    <${Empty} title="A guest has no history">
      ${shop.customers ? "Choose a customer to see what they usually buy." : "This list needs orders that name their customers."}
    <//>
  `;
  const forGuest = answer.cart.length
    ? "Products that go with the cart."
    : "Top sellers, until there is a cart.";
  const allIn = html`
    <${Empty} title="Nothing is forgotten">All that they have bought is in the cart.<//>
  `;
  return html`
    <div class="columns">
      <${Card}
        title="New for you"
        hint=${answer.known_customer ? "Products that they have never bought." : forGuest}
      >
        ${list(
          answer.new,
          html`
            <${Empty} title="Nothing new to offer">Every product is bought or in the cart.<//>
          `,
        )}
      <//>
      <${Card} title="Did you forget?" hint="Products that they have bought before.">
        ${list(answer.again, answer.known_customer ? allIn : noHistory)}
      <//>
    </div>
    <${Legend} products=${[...answer.cart, ...answer.new, ...answer.again]} shop=${shop} />
  `;
}

export function Checkout({ shop, params, update }) {
  const customer = params.get("customer");
  const cart = [...new Set(params.getAll("cart"))];
  const loaded = useLoaded(() => ask("checkout", { customer, cart }), [customer, cart]);
  const answer = loaded.value;

  function fill(products, event) {
    keepFocus(event);
    update({ cart: [...new Set(products)] });
  }
  const onAdd = ({ product }, event) => fill([...cart, product], event);
  return html`
    <${Heading}
      title="Check-out"
      hint="Fill a cart, and see what the service would offer at the till."
    />
    <div class="till">
      <div class="stack">
        <${Shopper}
          shop=${shop}
          customer=${customer}
          known=${loaded.busy || answer?.known_customer}
          onChange=${(id) => update({ customer: id })}
        />
        <${Cart}
          shop=${shop}
          cart=${answer?.cart ?? []}
          unknown=${answer?.unknown_products ?? []}
          onAdd=${onAdd}
          onRemove=${({ product }, event) =>
            fill(
              cart.filter((id) => id !== product),
              event,
            )}
          onEmpty=${(event) => fill([], event)}
        />
      </div>
      <${Loaded} from=${loaded} label="Choosing offers">
        ${() => html`
          <${Lists} answer=${answer} shop=${shop} onAdd=${onAdd} />
        `}
      <//>
    </div>
  `;
}
