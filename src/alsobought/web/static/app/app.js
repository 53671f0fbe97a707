// The frame around the views.

import { html, useEffect, useMemo, useRef } from "vendor/preact.js";
import { KeyForm } from "app/key.js";
import { Checkout } from "checkout/view.js";
import { Customer } from "customer/view.js";
import { link, useAddress } from "lib/address.js";
import { colouring } from "lib/colours.js";
import { KeyNeeded, get, isReport, useLoaded } from "lib/data.js";
import { Overview } from "overview/view.js";
import { Rules } from "rules/view.js";
import { Empty, Loaded } from "ui/states.js";

const VIEWS = [
  { name: "overview", label: "Overview", View: Overview },
  { name: "rules", label: "Rules", View: Rules },
  { name: "customer", label: "Customer", View: Customer },
  { name: "checkout", label: "Check-out", View: Checkout },
].slice(0, isReport ? 2 : undefined);

export function App() {
  const { view, params, update } = useAddress(VIEWS[0].name);
  const loaded = useLoaded(() => get("overview"), []);
  const shop = useMemo(
    () => loaded.value && { ...loaded.value, colours: colouring(loaded.value) },
    [loaded.value],
  );
  const { name, label, View } = VIEWS.find((each) => each.name === view) ?? VIEWS[0];
  const leftAt = useRef({}).current; // each tab comes back as it was left
  leftAt[name] = params;
  useEffect(() => {
    document.title = `${label} · ${shop?.title ?? "alsobought"}`;
  }, [label, shop]);

  const content = () =>
    shop.orders
      ? html`
          <${View} shop=${shop} params=${params} update=${update} />
        `
      : html`
          <${Empty} title="There are no orders">The data is empty, or none was selected.<//>
        `;
  return html`
    <header class="masthead">
      <div class="brand">
        <img src=${document.querySelector("link[rel=icon]").href} alt="" />
        <span>alsobought</span>
      </div>
      <nav aria-label="Views">
        ${VIEWS.map(
          (each) => html`
            <a
              href=${link(each.name, leftAt[each.name])}
              aria-current=${each.name === name ? "page" : undefined}
            >
              ${each.label}
            </a>
          `,
        )}
      </nav>
      <div class="shop-name">${shop?.title}</div>
    </header>
    <main>
      ${
        loaded.error instanceof KeyNeeded
          ? html`
              <${KeyForm} problem=${loaded.error.message} onKey=${loaded.retry} />
            `
          : html`
              <${Loaded} from=${loaded} label="Loading the shop">${content}<//>
            `
      }
    </main>
  `;
}
