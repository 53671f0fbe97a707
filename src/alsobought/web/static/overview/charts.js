// The overview's charts.

import { html } from "vendor/preact.js";
import { ACCENT, LINE, RAMP } from "lib/colours.js";
import { compact, counted, date, percent, whole } from "lib/format.js";
import { Chart, axis, tip } from "ui/chart.js";
import { heatMap } from "ui/heatmap.js";

const countAxis = axis({ type: "value", minInterval: 1, axisLabel: { formatter: compact } });
const ofAll = (count, shop) => `${counted(count, "order")}, or ${percent(count / shop.orders)}`;

function bars({ labels, counts, title, name, shop }) {
  const tail = labels.at(-1).endsWith("+") && { itemStyle: { color: RAMP[1] } };
  return {
    xAxis: axis({ type: "category", data: labels, name, axisLabel: { showMaxLabel: true } }),
    yAxis: countAxis,
    tooltip: {
      trigger: "axis",
      axisPointer: { type: "shadow" },
      formatter: ([{ name, value }]) => tip(title(name), ofAll(value, shop)),
    },
    series: {
      type: "bar",
      data: counts.map((value, i) => ({ value, ...(i === counts.length - 1 && tail) })),
      barCategoryGap: "22%",
      barMaxWidth: 56,
      itemStyle: { color: "#2a9683", borderRadius: [3, 3, 0, 0] },
    },
  };
}

export function BasketSizes({ shop }) {
  const { counts, largest } = shop.baskets;
  const labels = counts.map((_, i) => `${i + 1}`);
  if (largest > counts.length) labels[counts.length - 1] += "+";
  const title = (size) => `${size} product${size === "1" ? "" : "s"}`;
  const option = () => bars({ labels, counts, title, name: "Products in the order", shop });
  return html`
    <${Chart} label="Orders by basket size" height=${250} option=${option} inputs=${[]} />
  `;
}

export function Week({ shop }) {
  const { days, hours, counts } = shop.week;
  const describe = (day, hour) =>
    tip(`${days[day]}, ${hours[hour]}`, ofAll(counts[day][hour], shop));
  const option = () =>
    days.length && hours.length
      ? heatMap({ rows: days, columns: hours, values: counts, describe, show: whole })
      : bars({ labels: [...days, ...hours], counts: counts.flat(), title: String, shop });
  return html`
    <${Chart} label="Orders by time" height=${250} option=${option} inputs=${[]} />
  `;
}

export function Trend({ shop }) {
  const { unit, starts, counts } = shop.trend;
  const parts = {
    month: "short",
    ...(unit === "month" ? { year: "numeric" } : { day: "numeric" }),
  };
  const title = (start) => (unit === "week" ? `Week of ${date(start)}` : date(start, parts));
  const option = () => ({
    xAxis: axis({
      type: "category",
      data: starts,
      boundaryGap: false,
      axisLabel: { formatter: (start) => date(start, parts), padding: [0, 14] },
    }),
    yAxis: { ...countAxis, splitNumber: 3 },
    tooltip: {
      trigger: "axis",
      axisPointer: { lineStyle: { color: LINE } },
      formatter: ([{ name, value }]) => tip(title(name), counted(value, "order")),
    },
    series: {
      type: "line",
      data: counts,
      showSymbol: false,
      color: ACCENT,
      areaStyle: { opacity: 0.08 },
    },
  });
  return html`
    <${Chart} label="Orders by ${unit}" height=${190} option=${option} inputs=${[]} />
  `;
}
