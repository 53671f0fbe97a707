// A text box that suggests as one types. It follows the ARIA pattern for a combobox.

import { html, useId, useRef, useState } from "vendor/preact.js";
import { ask, useLoaded } from "lib/data.js";
import { counted } from "lib/format.js";

/** `route` answers a search with a list. `show(item)` draws one, and `onPick(item)` takes one. */
export function Picker({ label, placeholder, route, show, onPick }) {
  const id = useId();
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const entered = useRef(false);
  const found = useLoaded(async () => (open ? ask(route, { q: text }) : []), [open, text]);
  const items = found.value ?? [];

  function pick(item) {
    setText("");
    setOpen(false);
    setActive(0);
    onPick(item);
  }

  // A quick typist's Enter waits for the list that matches what they typed.
  if (entered.current && !found.busy) {
    entered.current = false;
    if (items[active]) queueMicrotask(() => pick(items[active]));
  }

  function onKeyDown(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      setActive(open && items.length ? (active + move + items.length) % items.length : 0);
      setOpen(true);
    } else if (event.key === "Enter" && open) {
      if (found.busy) entered.current = true;
      else if (items[active]) pick(items[active]);
    } else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  }

  function onInput(event) {
    setText(event.target.value);
    setActive(0);
    setOpen(true);
  }

  const note = found.error?.message ?? (found.busy ? "Searching…" : "Nothing matches.");
  return html`
    <div class="field picker">
      <label class="label" for=${id}>${label}</label>
      <input
        id=${id}
        class="search"
        role="combobox"
        autocomplete="off"
        maxlength="300"
        placeholder=${placeholder}
        value=${text}
        aria-autocomplete="list"
        aria-expanded=${open}
        aria-controls="${id}-list"
        aria-activedescendant=${open && items[active] ? `${id}-${active}` : undefined}
        onInput=${onInput}
        onKeyDown=${onKeyDown}
        onClick=${() => setOpen(true)}
        onBlur=${() => setOpen(false)}
      />
      <div class="menu" hidden=${!open} onMouseDown=${(event) => event.preventDefault()}>
        <ul id="${id}-list" role="listbox" aria-label="Suggestions">
          ${items.map(
            (item, i) => html`
              <li
                id="${id}-${i}"
                role="option"
                aria-selected=${i === active}
                onClick=${() => pick(item)}
              >
                ${show(item)}
                <span class="hint number">${counted(item.orders, "order")}</span>
              </li>
            `,
          )}
        </ul>
        ${
          open &&
          !items.length &&
          html`
            <p class="hint" role="status">${note}</p>
          `
        }
      </div>
    </div>
  `;
}

export const CustomerPicker = ({ label, onPick }) => html`
  <${Picker}
    label=${label}
    placeholder="Search by customer id"
    route="customers"
    show=${({ customer }) => html`
      <span class="clipped">${customer}</span>
    `}
    onPick=${({ customer }) => onPick(customer)}
  />
`;
