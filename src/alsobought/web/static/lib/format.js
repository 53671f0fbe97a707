// Numbers and dates in words. The page is in English, and so are they.

const formatter = (options) => new Intl.NumberFormat("en-GB", options).format;

export const whole = formatter({ maximumFractionDigits: 0 });
export const decimal = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const compact = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
const twoDigits = formatter({ maximumSignificantDigits: 2 });

/** A share as a percentage. Only a share of exactly one reads as 100%. */
export function percent(share) {
  if (share < 1 && share >= 0.995) return ">99%";
  return `${twoDigits(100 * share)}%`;
}

/** A lift, without its unit. */
export function multiple(lift) {
  if (lift < 0.95) return twoDigits(lift);
  return lift < 9.95 ? decimal(lift) : whole(lift);
}

export const times = (lift) => `${multiple(lift)}×`;

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function date(iso, parts = { day: "numeric", month: "short", year: "numeric" }) {
  return new Date(iso).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
}

/** Text without case or accents, for searching. */
export const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
