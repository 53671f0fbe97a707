// From the customer, through their neighbours, to the products that those neighbours buy.

import { html } from "vendor/preact.js";
import { ACCENT, EDGE, INK, MUTED } from "lib/colours.js";
import { capitalised, counted, percent } from "lib/format.js";
import { Chart, TEXT, inPixels, tip } from "ui/chart.js";
import { shelfOf } from "ui/parts.js";

const ROW = 46;
const TOP = 30;

function graphOption({ customer, history, neighbours }, offers, colours, size) {
  const { width, height } = size;
  const narrow = width < 560;
  const [first, second, third] = narrow ? [17, 0.28 * width, 0.54 * width] : [44, 0.3 * width, 0.63 * width];
  const y = (i, count) => TOP + ((height - TOP) * (i + 0.5)) / count;
  const label = (text, more) => ({ ...TEXT, show: true, overflow: "truncate", formatter: () => text, ...more });
  const closest = neighbours[0].jaccard;
  const pill = narrow ? 56 : 104;

  const nodes = [
    {
      value: [first, y(0, 1)],
      symbolSize: narrow ? 32 : 76,
      itemStyle: { color: ACCENT },
      label: label(narrow ? "" : customer, { color: "#fff", fontSize: 13, fontWeight: 600, width: 66 }),
      lines: [`Customer ${customer}`, `${counted(history.length, "product")} bought`],
    },
    ...neighbours.map(({ neighbour, shared, union, jaccard }, i) => ({
      value: [second, y(i, neighbours.length)],
      symbol: "path://M14 0H90A14 14 0 0 1 90 28H14A14 14 0 0 1 14 0Z",
      symbolSize: [pill, 28],
      itemStyle: { color: "#e9f5f1", borderColor: "#a9dccf", borderWidth: 1 },
      label: label(neighbour, { color: INK, fontSize: narrow ? 11 : 12, fontWeight: 500, width: pill - 8 }),
      lines: [`Customer ${neighbour}`, `Shares ${shared} of ${union} products: ${percent(jaccard)}`],
    })),
    ...offers.map((offer, i) => ({
      value: [third, y(i, offers.length)],
      symbolSize: 24,
      itemStyle: { color: colours.of(offer), borderColor: "#fff", borderWidth: 2 },
      label: label(offer.name, { position: "right", color: INK, fontSize: narrow ? 11 : 13, width: width - third - 22 }),
      lines: [offer.name, shelfOf(offer), capitalised(offer.reason)],
    })),
  ];
  const caption = (x, text, align) => ({
    value: [x, 10],
    symbolSize: 1,
    itemStyle: { color: "transparent" },
    label: label(text, { color: MUTED, fontWeight: 600, align }),
    tooltip: { show: false },
    emphasis: { disabled: true },
  });
  const captions = [
    caption(first, narrow ? "" : "Customer", "center"),
    caption(second, "Neighbours", "center"),
    caption(third - 10, "What they buy", "left"),
  ];
  const links = [
    ...neighbours.map(({ jaccard }, i) => ({
      source: 0,
      target: 1 + i,
      lineStyle: { color: ACCENT, width: 1 + (2 * jaccard) / closest, opacity: 0.35 },
    })),
    ...offers.flatMap((offer, i) =>
      offer.buyers.map((buyer) => ({ source: 1 + buyer, target: 1 + neighbours.length + i })),
    ),
  ];
  return {
    ...inPixels(size),
    tooltip: { formatter: ({ data }) => data.lines && tip(...data.lines) },
    series: {
      type: "graph",
      coordinateSystem: "cartesian2d",
      data: [...nodes, ...captions],
      links,
      lineStyle: { color: EDGE, width: 1, opacity: 0.5 },
      emphasis: { focus: "adjacency", scale: false, lineStyle: { color: ACCENT, opacity: 0.9, width: 2 } },
    },
  };
}

export function Graph({ profile, offers, colours, onNeighbour }) {
  const { neighbours } = profile;
  function onClick({ dataType, dataIndex }) {
    const chosen = dataType === "node" && neighbours[dataIndex - 1];
    if (chosen) onNeighbour(chosen.neighbour);
  }
  return html`
    <${Chart}
      label="The customer, ${counted(neighbours.length, "neighbour")} and ${counted(offers.length, "product")}"
      height=${TOP + ROW * Math.max(neighbours.length, offers.length, 3)}
      option=${(size) => graphOption(profile, offers, colours, size)}
      inputs=${[profile]}
      onClick=${onClick}
    />
  `;
}
