// Where the network's products and their labels go.

import {
  forceCenter,
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
} from "vendor/d3-force.js";

const MARGIN = { side: 48, top: 16, bottom: 48 };
// A product with its label is wider than tall. Laid out in a space squeezed by this much, the
// circle that keeps others away comes out as an ellipse.
const SQUEEZE = 1.35;
const TICKS = 160;

/** Fits a name into three short lines. Its end often tells it from its siblings, so it stays. */
export function wrapped(name) {
  const letters = name === name.toUpperCase() ? 14 : 17;
  const lines = [];
  for (const word of name.split(/\s+/)) {
    if (lines.length && lines.at(-1).length + word.length < letters)
      lines.push(`${lines.pop()} ${word}`);
    else lines.push(word.length > letters ? `${word.slice(0, letters - 1)}…` : word);
  }
  return lines.length > 3 ? [lines[0], `${lines[1]}…`, lines.at(-1)] : lines;
}

const radius = ({ name }) => 25 + 5 * wrapped(name).length;

/** How many products like these fit without crowding. */
export function capacity({ width, height }, products) {
  const sample = products.slice(0, 50);
  const usual = sample.reduce((sum, product) => sum + radius(product), 0) / sample.length;
  return Math.max(8, Math.min(48, Math.floor((width * height) / (8 * usual ** 2))));
}

/** Returns each product's [x, y]. The same products and pairs always give the same picture. */
export function layOut(products, pairs, { width, height }) {
  const count = products.length;
  const half = {
    x: (width / 2 - MARGIN.side) / SQUEEZE,
    y: (height - MARGIN.top - MARGIN.bottom) / 2,
  };
  const nodes = seeded(count, pairs, half);
  const spacing = Math.sqrt((4 * half.x * half.y) / Math.max(count, 10));
  const links = pairs.map(({ source, target }) => ({ source, target }));
  const degree = ({ index }) =>
    pairs.filter((pair) => pair.source === index || pair.target === index).length;
  // Many companions need a wider ring around their product.
  const length = ({ source, target }) =>
    spacing * Math.max(0.95, 0.45 * Math.sqrt(Math.max(degree(source), degree(target))));
  const simulation = forceSimulation(nodes)
    .alphaDecay(1 - 0.005 ** (1 / TICKS))
    .force("link", forceLink(links).distance(length).iterations(2))
    .force(
      "apart",
      forceManyBody()
        .strength(-spacing * 1.6)
        .distanceMax(spacing * 3),
    )
    .force("x", forceX().strength((0.04 * half.y) / half.x))
    .force("middle", forceCenter().strength(0.5))
    .force("y", forceY().strength(0.04))
    .stop();
  for (let tick = 0; tick < TICKS; tick++) {
    // Products pass through each other at first, which untangles the lines.
    if (tick === TICKS / 4)
      simulation.force("room", forceCollide((_, i) => radius(products[i])).iterations(2));
    simulation.tick();
    for (const node of nodes) {
      node.x = Math.max(-half.x, Math.min(half.x, node.x));
      node.y = Math.max(-half.y, Math.min(half.y, node.y));
    }
  }
  return nodes.map(({ x, y }) => [width / 2 + x * SQUEEZE, MARGIN.top + half.y + y]);
}

/** Starts each connected group in a patch of its own, the largest in the middle. */
function seeded(count, pairs, half) {
  let groupOf = Array.from({ length: count }, (_, i) => i);
  for (const { source, target } of pairs) {
    const [kept, merged] = [groupOf[source], groupOf[target]];
    groupOf = groupOf.map((group) => (group === merged ? kept : group));
  }
  const members = (group) => [...groupOf.keys()].filter((i) => groupOf[i] === group);
  const groups = [...new Set(groupOf)].map(members).sort((a, b) => b.length - a.length);
  const spiral = (turn, radius) => [radius * Math.cos(2.4 * turn), radius * Math.sin(2.4 * turn)];
  const nodes = [];
  let placed = 0;
  groups.forEach((group, g) => {
    const [x, y] = spiral(g, g && Math.sqrt((placed + group.length / 2) / count));
    group.forEach((node, i) => {
      const [dx, dy] = spiral(i, 14 * Math.sqrt(i + 0.5));
      nodes[node] = { x: x * half.x + dx, y: y * half.y + dy };
    });
    placed += group.length;
  });
  return nodes;
}
