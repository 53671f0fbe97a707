// Every rule that passes, as a dot.

import { html, useMemo, useRef } from "vendor/preact.js";
import { HIGHLIGHT } from "lib/colours.js";
import { counted, percent, times } from "lib/format.js";
import { Chart, axis, tip } from "ui/chart.js";
import { Card, Legend, Segments } from "ui/parts.js";

const CELL = 4; // pixels

/** The axes span all the rules, so dots stay in place as the sliders move. */
function scaleOf(book, measure) {
  const { least, most } = book.ranges[measure];
  if (measure === "confidence") {
    const max = Math.ceil(most * 10) / 10;
    return { type: "value", min: 0, max, share: (value) => value / max };
  }
  const [min, max] = [least / 1.15, most * 1.15];
  return { type: "log", min, max, share: (value) => Math.log(value / min) / Math.log(max / min) };
}

/** Round values to label a logarithmic axis with. */
function ticks({ min, max }) {
  const steps = max / min > 500 ? [1] : max / min > 4 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
  const values = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power < max; power++) {
    values.push(...steps.map((step) => step * 10 ** power));
  }
  return values.filter((value) => value >= min && value <= max);
}

function axisOf({ share, ...scale }, name, formatter) {
  const customValues = scale.type === "log" ? ticks(scale) : undefined;
  return axis({
    ...scale,
    name,
    axisTick: { show: false, customValues },
    axisLabel: { formatter, customValues },
  });
}

/** Keeps one rule for each spot of the plot, by colour. The others would lie hidden beneath it. */
function visible(book, found, measure, [x, y], size, colours) {
  const [across, down] = [Math.ceil(size.width / CELL), Math.ceil(size.height / CELL)];
  const taken = new Uint8Array((across + 1) * (down + 1));
  const byColour = new Map();
  for (const i of found) {
    const column = Math.round(x.share(book.support[i]) * across);
    const spot = column * (down + 1) + Math.round(y.share(book[measure][i]) * down);
    if (taken[spot]) continue;
    taken[spot] = 1;
    const colour = colours.of(book.products[book.left[i]]);
    if (!byColour.has(colour)) byColour.set(colour, []);
    byColour.get(colour).push(i);
  }
  return [...byColour].sort(([, a], [, b]) => b.length - a.length);
}

export function Scatter({ book, found, chosen, measure, shop, choose, update }) {
  const drawn = useRef();
  const ruleAt = ({ seriesIndex, dataIndex }) => drawn.current[seriesIndex][1][dataIndex];

  function describe(point) {
    const { left, right, count, confidence, lift } = book.rule(ruleAt(point));
    const figures = `confidence ${percent(confidence)}, lift ${times(lift)}`;
    return tip(`${left.name} → ${right.name}`, `${counted(count, "order")}, ${figures}`);
  }

  function option(size) {
    const scales = [scaleOf(book, "support"), scaleOf(book, measure)];
    drawn.current = visible(book, found, measure, scales, size, shop.colours);
    const dots = drawn.current.map(([color, rules]) => ({
      type: "scatter",
      large: true,
      largeThreshold: 1,
      progressive: 0,
      symbolSize: found.length > 400 ? 5 : 8,
      itemStyle: { color, opacity: 0.7 },
      dimensions: ["x", "y"],
      data: Float64Array.from(rules.flatMap((i) => [book.support[i], book[measure][i]])),
    }));
    const ring = {
      type: "scatter",
      silent: true,
      z: 5,
      symbolSize: 14,
      itemStyle: { color: "transparent", borderColor: HIGHLIGHT, borderWidth: 2, opacity: 1 },
      data: [[chosen.support, chosen[measure]]],
    };
    return {
      xAxis: axisOf(scales[0], "Support: share of all orders", percent),
      yAxis: axisOf(
        scales[1],
        "",
        measure === "lift" ? (lift) => times(lift).replace(".0×", "×") : percent,
      ),
      tooltip: { formatter: describe },
      series: [...dots, ring],
    };
  }

  const firsts = useMemo(() => {
    const used = new Uint8Array(book.products.length);
    for (const i of found) used[book.left[i]] = 1;
    return book.products.filter((_, i) => used[i]);
  }, [found]);
  const choices = { lift: "Lift", confidence: "Confidence" };
  return html`
    <${Card}
      title="Common or strong"
      hint="Each dot is a rule. Further right is more common, and higher is stronger."
      tools=${html`
        <${Segments}
          label="Upright axis"
          choices=${choices}
          value=${measure}
          onChange=${(y) => update({ y })}
        />
      `}
    >
      <${Chart}
        label="A scatter plot of ${counted(found.length, "rule")}"
        height=${380}
        option=${option}
        inputs=${[found, measure, chosen.i]}
        onClick=${(point) => choose(ruleAt(point))}
      />
      <${Legend} products=${firsts} shop=${shop} />
    <//>
  `;
}
