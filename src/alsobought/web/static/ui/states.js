// What stands in for content that is on its way, missing or out of reach.

import { html } from "vendor/preact.js";
import { KeyNeeded } from "lib/data.js";

export const Empty = ({ title, action, children }) => html`
  <div class="state">
    <strong>${title}</strong>
    ${
      children &&
      html`
        <p>${children}</p>
      `
    }
    ${action}
  </div>
`;

/** Shows `children(value)` once `useLoaded` has a value, and dims it while the next one loads. */
export function Loaded({ from, label, children }) {
  if (from.error && !from.busy) {
    const retry = from.error instanceof KeyNeeded ? () => location.reload() : from.retry;
    const again = html`
      <button class="button" onClick=${retry}>Try again</button>
    `;
    return html`
      <div role="alert">
        <${Empty} title="That did not load" action=${again}>${from.error.message}<//>
      </div>
    `;
  }
  if (from.value === undefined) {
    return html`
      <div class="state" role="status">
        <span class="spinner" />
        ${label}…
      </div>
    `;
  }
  return html`
    <div class="stack" aria-busy=${from.busy}>${children(from.value)}</div>
  `;
}
