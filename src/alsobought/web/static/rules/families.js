// Which rules the network draws. The first rules alone are mostly lone pairs, so each brings along
// the products that are most closely tied to it.

const FAMILY = 6; // products
const PAIRS_PER_PRODUCT = 1.6;

/** The first rule of each leading pair. A pair's two directions make one line. */
function firstPairs(book, found) {
  // A small shop has few strong pairs, so fewer are looked at.
  const most = Math.min(Math.max(book.products.length, 130), 800);
  const pairs = new Map();
  for (const i of found) {
    const [a, b] = [book.left[i], book.right[i]];
    const key = Math.min(a, b) * book.products.length + Math.max(a, b);
    if (!pairs.has(key)) pairs.set(key, { i, a, b });
    if (pairs.size === most) break;
  }
  return [...pairs.values()];
}

/** Returns at most `room` products, and the pairs between them. */
export function families(book, found, room) {
  const pool = firstPairs(book, found);
  const places = new Map();
  const drawn = new Set();
  const missing = ({ a, b }) => !places.has(a) + !places.has(b);
  const fits = (pair) => places.size + missing(pair) <= room;
  function draw(pair) {
    for (const end of [pair.a, pair.b]) if (!places.has(end)) places.set(end, places.size);
    drawn.add(pair);
  }

  for (const seed of pool) {
    if (missing(seed) < 2 || !fits(seed)) continue;
    const first = places.size;
    const joins = (pair) =>
      missing(pair) === 1 && (places.get(pair.a) ?? places.get(pair.b)) >= first && fits(pair);
    for (let next = seed; next && places.size - first < FAMILY; next = pool.find(joins)) draw(next);
  }
  for (const pair of pool) if (missing(pair) && fits(pair)) draw(pair);
  for (const pair of pool) if (!missing(pair) && drawn.size < PAIRS_PER_PRODUCT * room) draw(pair);

  return {
    products: Array.from(places.keys(), (place) => book.products[place]),
    pairs: Array.from(drawn, ({ i, a, b }) => ({
      source: places.get(a),
      target: places.get(b),
      rule: book.rule(i),
    })),
  };
}
