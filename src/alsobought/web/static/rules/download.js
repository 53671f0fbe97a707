// The rules that pass, as a CSV file for a spreadsheet.

const COLUMNS = {
  antecedent: ({ left }) => left.product,
  consequent: ({ right }) => right.product,
  antecedent_name: ({ left }) => left.name,
  consequent_name: ({ right }) => right.name,
  count: ({ count }) => count,
  antecedent_count: ({ left }) => left.orders,
  consequent_count: ({ right }) => right.orders,
  support: ({ support }) => support,
  confidence: ({ confidence }) => confidence,
  lift: ({ lift }) => lift,
  customers: ({ customers }) => customers,
  adjusted_lift: ({ adjusted_lift }) => adjusted_lift,
  strength: ({ strength }) => strength,
  q_value: ({ q_value }) => q_value,
};

/** Text that a spreadsheet would run as a formula starts with an apostrophe. */
function cell(value) {
  if (typeof value === "number") return value;
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function download(book, found) {
  const values = Object.values(COLUMNS);
  const line = (rule) => `${values.map((value) => cell(value(rule)))}\r\n`;
  const lines = Array.from(found, (i) => line(book.rule(i)));
  // Without the byte-order mark, Excel garbles anything but ASCII.
  const file = new Blob([`\ufeff${Object.keys(COLUMNS)}\r\n`, lines.join("")], {
    type: "text/csv",
  });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: "rules.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
