// An ECharts chart as a component, and the look that all charts share.

import { init } from "vendor/echarts.js";
import { html, useLayoutEffect, useRef, useState } from "vendor/preact.js";
import { INK, LINE, MUTED } from "lib/colours.js";

const FONT = "Inter, system-ui, sans-serif";
export const TEXT = { color: MUTED, fontSize: 11, fontFamily: FONT };

/** A tooltip's content. It is built from nodes, so a product's name is never read as HTML. */
export function tip(title, ...lines) {
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const box = element("div", "");
  box.className = "tip";
  box.append(element("strong", title), ...lines.filter(Boolean).map((line) => element("p", line)));
  return box;
}

export const axis = ({ axisLabel, ...rest }) => ({
  axisLine: { show: false },
  axisTick: { show: false },
  splitLine: { lineStyle: { color: LINE } },
  nameLocation: "middle",
  nameGap: 28,
  nameTextStyle: TEXT,
  axisLabel: { ...TEXT, hideOverlap: true, ...axisLabel },
  ...rest,
});

/** Hidden axes, on which a point's value is its place in pixels. */
export const inPixels = ({ width, height }) => ({
  grid: { left: 0, right: 0, top: 0, bottom: 0, outerBoundsMode: "none" },
  xAxis: { show: false, min: 0, max: width },
  yAxis: { show: false, min: 0, max: height, inverse: true },
});

const styled = ({ tooltip, ...rest }) => ({
  animation: false,
  textStyle: { fontFamily: FONT },
  grid: { left: 4, right: 20, top: 12, bottom: 26 },
  tooltip: {
    confine: true,
    transitionDuration: 0,
    borderColor: LINE,
    textStyle: { ...TEXT, color: INK, fontSize: 12 },
    ...tooltip,
  },
  ...rest,
});

/** `option(size)` is called again when the size or one of the `inputs` changes. */
export function Chart({ option, inputs, label, onClick, onSize, height }) {
  const element = useRef();
  const chart = useRef();
  const click = useRef();
  const [size, setSize] = useState();
  click.current = onClick;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      const measured = { width: contentRect.width, height: contentRect.height };
      if (measured.width) for (const take of [setSize, onSize]) take?.(measured);
    });
    observer.observe(element.current);
    return () => {
      observer.disconnect();
      chart.current?.dispose();
    };
  }, []);

  useLayoutEffect(() => {
    if (!size) return;
    if (!chart.current) {
      chart.current = init(element.current, null, size);
      chart.current.on("click", (event) => click.current?.(event));
    }
    chart.current.setOption(styled(option(size)), { notMerge: true });
    if (chart.current.getWidth() !== size.width || chart.current.getHeight() !== size.height) {
      chart.current.resize(size);
    }
  }, [size, ...inputs]);

  return html`
    <div class="chart" role="img" aria-label=${label} style=${{ minHeight: `${height}px` }}>
      <div ref=${element} />
    </div>
  `;
}
