import { html, render } from "vendor/preact.js";
import { App } from "app/app.js";

// Charts draw their text once, so the font has to be there first.
await document.fonts.load("12px Inter").catch(() => {});
const root = document.getElementById("app");
root.replaceChildren();
render(
  html`
    <${App} />
  `,
  root,
);
