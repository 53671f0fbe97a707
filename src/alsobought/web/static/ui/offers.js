import { html } from "vendor/preact.js";
import { capitalised } from "lib/format.js";
import { ProductName } from "ui/parts.js";

/** Recommendations, each with its reason. With `onAdd`, each has a button for the cart. */
export const Offers = ({ offers, colours, onAdd }) => html`
  <ol class="offers">
    ${offers.map(
      (offer) => html`
        <li key=${offer.product}>
          <div>
            <${ProductName} product=${offer} colours=${colours} />
            <p class="hint">${capitalised(offer.reason)}</p>
          </div>
          ${
            onAdd &&
            html`
              <button
                class="button"
                aria-label="Add ${offer.name}"
                onClick=${(event) => onAdd(offer, event)}
              >
                Add
              </button>
            `
          }
        </li>
      `,
    )}
  </ol>
`;
