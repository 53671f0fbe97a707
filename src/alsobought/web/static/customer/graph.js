// From the customer, through their neighbours, to the products that those neighbours buy.
// Each band from a neighbour to a product is one vote.

import { html } from "vendor/preact.js";
import { ACCENT, INK, RAMP } from "lib/colours.js";
import { capitalised, counted, percent } from "lib/format.js";
import { Chart, TEXT, tip } from "ui/chart.js";
import { shelfOf } from "ui/parts.js";

const ROW = 46;
const GAP = 26;
const NO_VOTES = 0.4; // the width of a neighbour who votes for none of these products

function graphOption({ customer, history, neighbours }, offers, colours, { width, height }) {
  const narrow = width < 560;
  const room = (narrow ? 0.4 : 0.32) * width; // for the products' names
  const label = (text, more) => ({
    ...TEXT,
    color: INK,
    fontSize: narrow ? 11 : 13,
    formatter: () => text,
    ...more,
  });
  const plate = {
    backgroundColor: "#fff",
    borderColor: RAMP[1],
    borderWidth: 1,
    borderRadius: 10,
    padding: [4, 8, 3],
  };
  const short = (id) => (id.length > (narrow ? 8 : 22) ? `${id.slice(0, narrow ? 7 : 21)}…` : id);

  const gaps = GAP * (Math.max(neighbours.length, offers.length) - 1);
  const nodes = [
    {
      depth: 0,
      localY: gaps / 2 / height, // centres it
      itemStyle: { color: ACCENT },
      label: label(short(customer), {
        ...plate,
        show: !narrow,
        color: "#fff",
        backgroundColor: ACCENT,
        borderWidth: 0,
        fontWeight: 600,
      }),
      lines: [`Customer ${customer}`, `${counted(history.length, "product")} bought`],
    },
    ...neighbours.map(({ neighbour, shared, union, jaccard }) => ({
      depth: 1,
      neighbour,
      itemStyle: { color: RAMP[2] },
      label: label(short(neighbour), { ...plate, position: "left", fontSize: narrow ? 10 : 12 }),
      lines: [
        `Customer ${neighbour}`,
        `Shares ${shared} of ${union} products: ${percent(jaccard)}`,
      ],
    })),
    ...offers.map((offer) => ({
      depth: 2,
      itemStyle: { color: colours.of(offer) },
      label: label(offer.name, {
        width: room - 10,
        height: narrow ? 39 : 32,
        lineHeight: narrow ? 13 : 16,
        overflow: "break",
        lineOverflow: "truncate",
      }),
      lines: [offer.name, shelfOf(offer), capitalised(offer.reason)],
    })),
  ];
  const votes = offers.flatMap((offer, i) =>
    offer.buyers.map((buyer) => ({
      source: 1 + buyer,
      target: 1 + neighbours.length + i,
      value: 1,
    })),
  );
  const likenesses = neighbours.map((_, i) => ({
    source: 0,
    target: 1 + i,
    value: votes.filter(({ source }) => source === 1 + i).length || NO_VOTES,
  }));
  return {
    tooltip: { formatter: ({ data }) => data.lines && tip(...data.lines) },
    series: {
      type: "sankey",
      data: nodes.map((node, i) => ({ ...node, name: `${i}` })),
      links: [...likenesses, ...votes],
      left: 0,
      right: room,
      top: 8,
      bottom: 12,
      nodeWidth: 10,
      nodeGap: GAP,
      layoutIterations: 0, // keeps the best at the top
      draggable: false,
      itemStyle: { borderRadius: 3 },
      lineStyle: { color: "target", opacity: 0.25 },
      emphasis: { focus: "trajectory", lineStyle: { opacity: 0.6 } },
    },
  };
}

export function Graph({ profile, offers, colours, onNeighbour }) {
  const { neighbours } = profile;
  return html`
    <div class="stages" aria-hidden="true">
      <span>Customer</span>
      <span>Neighbours</span>
      <span>New to this customer</span>
    </div>
    <${Chart}
      label="The customer, ${counted(neighbours.length, "neighbour")} and ${counted(offers.length, "product")}"
      height=${ROW * Math.max(neighbours.length, offers.length, 3)}
      option=${(size) => graphOption(profile, offers, colours, size)}
      inputs=${[profile]}
      onClick=${({ data }) => data.neighbour && onNeighbour(data.neighbour)}
    />
  `;
}
