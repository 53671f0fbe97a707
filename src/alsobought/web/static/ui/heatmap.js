import { INK, RAMP } from "lib/colours.js";
import { TEXT, axis } from "ui/chart.js";

/**
 * The option for a heat map of `values[row][column]`, in which a zero is left grey.
 * `describe(row, column)` makes a tooltip, and `scale` turns a value into a depth of colour.
 * `show` writes a value for the key and, with `numbered`, for each cell.
 */
export function heatMap({
  rows,
  columns,
  values,
  describe,
  show,
  scale = Number,
  numbered,
  labels = {},
  cell,
}) {
  const filled = values.flat().filter(Boolean);
  const [least, most] = filled.length ? [Math.min(...filled), Math.max(...filled)] : [0, 0];
  const depthOf = (value) =>
    most > least ? (scale(value) - scale(least)) / (scale(most) - scale(least)) : 0.5;
  const data = values.flatMap((line, row) =>
    line.map((value, column) => {
      const depth = value ? depthOf(value) : -1;
      const label = {
        show: numbered && value > 0,
        formatter: show(value),
        color: depth > 0.55 ? "#fff" : INK,
      };
      return { value: [column, row, depth], label, ...cell?.(row, column) };
    }),
  );
  const common = { type: "category", splitLine: { show: false } };
  return {
    grid: { left: 4, right: 4, top: 26, bottom: 4 },
    xAxis: axis({ ...common, data: columns, axisLabel: labels.columns }),
    yAxis: axis({ ...common, data: rows, inverse: true, axisLabel: labels.rows }),
    visualMap: {
      min: 0,
      max: 1,
      range: [0, 1],
      unboundedRange: false,
      inRange: { color: RAMP },
      outOfRange: { color: "#f5f6f4" },
      text: [show(most), show(least)],
      textStyle: TEXT,
      textGap: 6,
      hoverLink: false,
      orient: "horizontal",
      right: 4,
      top: 2,
      padding: 0,
      itemWidth: 8,
      itemHeight: 90,
    },
    tooltip: { formatter: ({ value: [column, row] }) => describe(row, column) },
    series: {
      type: "heatmap",
      data,
      progressive: 0,
      label: { fontSize: 11 },
      itemStyle: { borderColor: "#fff", borderWidth: 2, borderRadius: 4 },
    },
  };
}
