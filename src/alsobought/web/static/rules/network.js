// The first rules of the table, as a network of products.

import { html, useMemo, useState } from "vendor/preact.js";
import { EDGE, HIGHLIGHT, INK } from "lib/colours.js";
import { counted, times } from "lib/format.js";
import { families } from "rules/families.js";
import { capacity, layOut, wrapped } from "rules/layout.js";
import { Chart, TEXT, inPixels, tip } from "ui/chart.js";
import { Card, Legend, shelfOf } from "ui/parts.js";

function networkOption({ products, pairs, spots }, size, chosen, colours) {
  const isChosen = (product) => product === chosen.left || product === chosen.right;
  const mostOrders = Math.max(...products.map(({ orders }) => orders));
  const mostShared = Math.max(...pairs.map(({ rule }) => rule.count));
  const describe = ({ dataType, dataIndex }) => {
    if (dataType !== "edge") {
      const product = products[dataIndex];
      return tip(product.name, shelfOf(product), `In ${counted(product.orders, "order")}`);
    }
    const { left, right, count, lift } = pairs[dataIndex].rule;
    return tip(`${left.name} + ${right.name}`, `${counted(count, "order")}, lift ${times(lift)}`);
  };
  return {
    ...inPixels(size),
    tooltip: { formatter: describe },
    series: {
      type: "graph",
      coordinateSystem: "cartesian2d",
      data: products.map((product, i) => ({
        value: spots[i],
        symbolSize: 11 + 13 * Math.sqrt(product.orders / mostOrders),
        itemStyle: {
          color: colours.of(product),
          borderColor: isChosen(product) ? HIGHLIGHT : "#fff",
          borderWidth: 2,
        },
      })),
      links: pairs.map(({ source, target, rule }) => ({
        source,
        target,
        lineStyle: {
          width: 1 + 2 * Math.sqrt(rule.count / mostShared),
          ...(isChosen(rule.left) && isChosen(rule.right) && { color: HIGHLIGHT, opacity: 1 }),
        },
      })),
      lineStyle: { color: EDGE, opacity: 0.45 },
      label: {
        ...TEXT,
        show: true,
        position: "bottom",
        distance: 2,
        color: INK,
        fontSize: 10.5,
        lineHeight: 11.5,
        textBorderColor: "#fff",
        textBorderWidth: 3,
        formatter: ({ dataIndex }) => wrapped(products[dataIndex].name).join("\n"),
      },
      emphasis: { focus: "adjacency", scale: false },
    },
  };
}

export function Network({ book, found, chosen, shop, choose, change }) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const graph = useMemo(() => {
    const { products, pairs } = families(book, found, capacity(size, book.products));
    return { products, pairs, spots: size.width ? layOut(products, pairs, size) : [] };
  }, [found, size]);

  function onClick({ dataType, dataIndex }) {
    if (dataType === "edge") choose(graph.pairs[dataIndex].rule.i);
    else
      change({ product: graph.products[dataIndex].product, q: null, rule: null }, { step: true });
  }
  return html`
    <${Card}
      title="Product network"
      hint="The first rules, with their closest companions. Choose a product to follow it."
    >
      <${Chart}
        label="A network of ${counted(graph.products.length, "product")}"
        height=${440}
        option=${() => networkOption(graph, size, chosen, shop.colours)}
        inputs=${[graph, chosen.i]}
        onSize=${setSize}
        onClick=${onClick}
      />
      <${Legend} products=${graph.products} shop=${shop} />
    <//>
  `;
}
