export const count = (n) => n.toLocaleString("en-US");

export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

function scaled(n, step, units) {
  let unit = 0;
  for (; n >= step && unit < units.length - 1; unit++) n /= step;
  return `${n.toFixed(unit > 0 && n < 100 ? 1 : 0)} ${units[unit]}`;
}

export const bytes = (n) => scaled(n, 1024, ["B", "KiB", "MiB", "GiB"]);

export const duration = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

// Keeps a changing number about the same width.
export function rounded(n) {
  if (Number.isInteger(n)) return String(n);
  return Math.abs(n) < 0.01 ? n.toExponential(1) : n.toFixed(2);
}

// Drops the import path from the name of an undeclared type.
export const shortName = (name) => name.replace(/(?<![\w.~-])[\w~-]+\.[\w.~-]+\/(?:[\w.~-]+\/)*/g, "");
