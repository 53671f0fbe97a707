// All the rules, as typed columns. A rule is its position in them, and a list of rules is an array
// of positions, so 100,000 are filtered in a few milliseconds.

import { searchable } from "lib/format.js";

const EVIDENCE = ["customers", "adjusted_lift", "strength", "q_value"];

export class RuleBook {
  #sequences = new Map();

  constructor({ orders, products, left, right, count, ...evidence }, level) {
    Object.assign(this, { orders, products, level, size: count.length });
    this.hasCustomers = evidence.has_customers;
    for (const name of EVIDENCE) this[name] = Float64Array.from(evidence[name]);
    this.left = Int32Array.from(left);
    this.right = Int32Array.from(right);
    const column = (value) => Float64Array.from(count, value);
    this.count = column((both) => both);
    this.support = column((both) => both / orders);
    this.confidence = column((both, i) => both / products[left[i]].orders);
    this.lift = column(
      (both, i) => (both * orders) / (products[left[i]].orders * products[right[i]].orders),
    );
    this.keys = products.map(({ name }) => searchable(name));
    this.ranges = Object.fromEntries(
      ["support", "confidence", "lift"].map((name) => [name, range(this[name])]),
    );
  }

  /** One rule, with its two products and its measures. */
  rule(i) {
    const [left, right] = [this.products[this.left[i]], this.products[this.right[i]]];
    const { count, support, confidence, lift } = this;
    return {
      i,
      left,
      right,
      count: count[i],
      support: support[i],
      confidence: confidence[i],
      lift: lift[i],
      ...Object.fromEntries(EVIDENCE.map((name) => [name, this[name][i]])),
    };
  }

  /** The rule between two product ids, or -1. */
  find(ids) {
    const [a, b] = ids.map((id) => this.products.findIndex(({ product }) => product === id));
    return this.left.findIndex((left, i) => left === a && this.right[i] === b);
  }

  /** The rules that pass the filters, sorted. */
  select({ support, confidence, lift, across, ...rest }, sort) {
    const { left, right } = this;
    const { either, from, to } = this.#wanted(rest);
    const shelves = Int32Array.from(this.products, ({ shelf }) => shelf);
    const passed = new Int32Array(this.size);
    let size = 0;
    for (const i of this.#sequence(sort)) {
      const [a, b] = [left[i], right[i]];
      if (this.support[i] < support || this.confidence[i] < confidence || this.lift[i] < lift)
        continue;
      if (across && (shelves[a] === shelves[b] || shelves[a] < 0 || shelves[b] < 0)) continue;
      if ((either[a] || either[b]) && from[a] && to[b]) passed[size++] = i;
    }
    return passed.subarray(0, size);
  }

  /** Marks the products that may stand on either side, on the left, and on the right. */
  #wanted({ text, product, from, to }) {
    const mark = (test) => Uint8Array.from(this.products, test);
    const words = searchable(text).split(/\s+/);
    const found = (each, i) =>
      each.product === text.trim() || words.every((word) => this.keys[i].includes(word));
    return {
      either: mark((each, i) => (!product || each.product === product) && found(each, i)),
      from: mark((each) => !from || each[this.level] === from),
      to: mark((each) => !to || each[this.level] === to),
    };
  }

  /** All rules in a column's order. Ties, and no column, keep the most reliable rule first. */
  #sequence({ column, descending }) {
    const name = `${column} ${descending}`;
    if (!this.#sequences.has(name)) {
      const all = new Int32Array(this.size).map((_, i) => i);
      const values = column && this.#sortable(column);
      const sign = descending ? -1 : 1;
      if (values) all.sort((i, j) => sign * (values[i] - values[j]) || i - j);
      this.#sequences.set(name, all);
    }
    return this.#sequences.get(name);
  }

  #sortable(column) {
    if (column !== "left" && column !== "right") return this[column];
    const { compare } = new Intl.Collator("en");
    const places = new Int32Array(this.keys.length);
    [...this.keys.keys()]
      .sort((a, b) => compare(this.keys[a], this.keys[b]))
      .forEach((product, place) => (places[product] = place));
    return this[column].map((product) => places[product]);
  }
}

export function range(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return { least, most };
}
