import { html } from "vendor/preact.js";
import { keepKey } from "lib/data.js";

export function KeyForm({ problem, onKey }) {
  function submit(event) {
    event.preventDefault();
    keepKey(event.target.elements.key.value.trim());
    onKey();
  }
  return html`
    <form class="card key-form" onSubmit=${submit}>
      <h1>This shop needs a key</h1>
      <p class="hint">Ask whoever runs the service. The key is kept until you close this tab.</p>
      <label class="field">
        <span class="label">API key</span>
        <input name="key" type="password" autocomplete="off" pattern="[ -~]+" required autofocus />
      </label>
      ${
        problem &&
        html`
          <p class="problem" role="alert">${problem}</p>
        `
      }
      <button class="button primary">Open the explorer</button>
    </form>
  `;
}
