// Who is at the till, and what is in their cart.

import { html } from "vendor/preact.js";
import { counted } from "lib/format.js";
import { Card, ProductName } from "ui/parts.js";
import { CustomerPicker, Picker } from "ui/picker.js";

const STARTERS = 5;

export function Shopper({ shop, customer, known, onChange }) {
  const guest = html`
    <button class="button" onClick=${() => onChange(null)}>Switch to guest</button>
  `;
  const hint = !shop.customers
    ? "The data has no customers, so everyone is a guest."
    : customer === null
      ? "Offers follow the cart alone."
      : known
        ? "Offers follow their history and the cart."
        : "No order has this id, so they count as a guest.";
  return html`
    <${Card}
      title=${customer === null ? "A guest" : `Customer ${customer}`}
      hint=${hint}
      tools=${customer !== null && guest}
    >
      ${
        shop.customers > 0 &&
        html`
          <${CustomerPicker} label="Choose a customer" onPick=${onChange} />
        `
      }
    <//>
  `;
}

export function Cart({ shop, cart, unknown, onAdd, onRemove, onEmpty }) {
  const { colours } = shop;
  const name = (product) => html`
    <${ProductName} product=${product} colours=${colours} />
  `;
  const missing = unknown.map((product) => ({ product, name: `${product} (not in the data)` }));
  const lines = [...cart, ...missing];
  return html`
    <${Card}
      title="Cart"
      hint=${lines.length ? counted(lines.length, "product") : "It is empty. Search, or start with a top seller."}
      tools=${
        lines.length > 0 &&
        html`
          <button class="button" onClick=${onEmpty}>Empty the cart</button>
        `
      }
    >
      <${Picker}
        label="Add a product"
        placeholder="Search by name"
        route="products"
        show=${name}
        onPick=${onAdd}
      />
      ${
        lines.length
          ? html`
              <ul class="cart">
                ${lines.map(
                  (product) => html`
                    <li key=${product.product}>
                      ${name(product)}
                      <button
                        class="remove"
                        aria-label="Remove ${product.name}"
                        onClick=${(event) => onRemove(product, event)}
                      />
                    </li>
                  `,
                )}
              </ul>
            `
          : html`
              <div class="starters">
                ${shop.top_sellers.slice(0, STARTERS).map(
                  (product) => html`
                    <button class="button" onClick=${(event) => onAdd(product, event)}>
                      ${name(product)}
                    </button>
                  `,
                )}
              </div>
            `
      }
    <//>
  `;
}
