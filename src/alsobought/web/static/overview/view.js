// Overview: the shop at a glance.

import { html } from "vendor/preact.js";
import { link } from "lib/address.js";
import { capitalised, counted, date, decimal, percent, whole } from "lib/format.js";
import { BasketSizes, Trend, Week } from "overview/charts.js";
import { Card, Heading, Ranking } from "ui/parts.js";
import { Empty } from "ui/states.js";

const SHOWN_GROUPS = 10;

function Totals({ shop }) {
  const { orders, customers, guest_orders: guests, baskets } = shop;
  const totals = [
    [
      "Orders",
      whole(orders),
      guests && customers
        ? `${percent(guests / orders)} by guests`
        : `${whole(shop.purchases)} purchases in all`,
    ],
    [
      "Products sold",
      whole(shop.products),
      shop.colours.level
        ? `in ${counted(shop.groups.length, shop.colours.level)}`
        : "in at least one order",
    ],
    customers
      ? [
          "Customers",
          whole(customers),
          `${decimal((orders - guests) / customers)} orders each, on average`,
        ]
      : ["Customers", "–", "the data names none"],
    [
      "Average basket",
      decimal(shop.purchases / orders),
      `products; the largest has ${whole(baskets.largest)}`,
    ],
  ];
  return html`
    <dl class="totals">
      ${totals.map(
        ([name, value, note]) => html`
          <div class="card">
            <dt class="label">${name}</dt>
            <dd class="figure">${value}</dd>
            <dd class="hint">${note}</dd>
          </div>
        `,
      )}
    </dl>
  `;
}

function TopSellers({ shop }) {
  const rows = shop.top_sellers.map((product) => ({
    label: html`
      <a href=${link("rules", { product: product.product })} title=${product.name}>
        ${product.name}
      </a>
    `,
    value: product.orders,
    text: percent(product.orders / shop.orders),
    colour: shop.colours.of(product),
  }));
  return html`
    <${Card} title="Top sellers" hint="Share of all orders. Choose one to see what sells with it.">
      <${Ranking} rows=${rows} />
    <//>
  `;
}

function Groups({ shop }) {
  const { level, ofGroup } = shop.colours;
  const rows = shop.groups.slice(0, SHOWN_GROUPS).map(({ name, purchases }) => ({
    label: html`
      <a href=${link("rules", { from: name })}>${capitalised(name)}</a>
    `,
    value: purchases,
    text: percent(purchases / shop.purchases),
    colour: ofGroup(name),
  }));
  const which = shop.groups.length > rows.length ? `, for the ${rows.length} largest` : "";
  return html`
    <${Card} title="${capitalised(level)}s" hint="Share of all purchases${which}.">
      <${Ranking} rows=${rows} />
    <//>
  `;
}

function busiest({ days, hours, counts }) {
  const flat = counts.flat();
  const peak = flat.indexOf(Math.max(...flat));
  const width = counts[0].length;
  const when = [days[Math.floor(peak / width)], hours[peak % width]].filter(Boolean).join(", ");
  const by = [days.length && "weekday", hours.length && "hour"].filter(Boolean).join(" and ");
  return `Orders by ${by}. The busiest is ${when}, with ${whole(flat[peak])}.`;
}

export function Overview({ shop }) {
  const { period, week, trend, baskets } = shop;
  const aside = shop.set_aside.map(({ lines, reason }) => `${counted(lines, "line")} (${reason})`);
  const overTime =
    trend?.counts.length > 2 &&
    html`
      <${Card}
        title="Orders over time"
        hint=${`Orders each ${trend.unit}. The first and last may be incomplete.`}
      >
        <${Trend} shop=${shop} />
      <//>
    `;
  return html`
    <${Heading}
      title="Overview"
      hint=${period ? `Orders from ${date(period[0])} to ${date(period[1])}.` : "All the orders in the data."}
    />
    <${Totals} shop=${shop} />
    <div class="columns">
      <${TopSellers} shop=${shop} />
      ${
        shop.colours.level
          ? html`
              <${Groups} shop=${shop} />
            `
          : overTime
      }
    </div>
    <div class="columns">
      <${Card}
        title="Basket sizes"
        hint="Half of all orders have ${counted(baskets.median, "product")} or fewer."
      >
        <${BasketSizes} shop=${shop} />
      <//>
      <${Card} title="When people shop" hint=${week && busiest(week)}>
        ${
          week
            ? html`
                <${Week} shop=${shop} />
              `
            : html`
                <${Empty} title="No dates or times">
                  The data does not say when orders were placed.
                <//>
              `
        }
      <//>
    </div>
    ${shop.colours.level && overTime}
    <p class="hint">
      A purchase is one product in one order, whatever the quantity.
      ${aside.length > 0 && ` Set aside when reading: ${aside.join(", ")}.`}
    </p>
  `;
}
