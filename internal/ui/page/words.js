export const comma = (n) => n.toLocaleString("en-US");
export const count = (n, noun) => `${comma(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
// sentence is capital for a message, which may begin with the program's name.
export const sentence = (text) => (text.startsWith("slicelane") ? text : capital(text));
export const decimal = (n) => n.toLocaleString("en-US", { maximumFractionDigits: 9 });
export const rate = (n) => comma(n < 10 ? Number(n.toPrecision(2)) : Math.round(n));
export const baseName = (location) => location.replace(/\/$/, "").split("/").pop();

// amount spells an exact decimal, which a Number could not hold. A fraction is padded to places digits.
export function amount(text, places) {
  const [whole, fraction] = text.split(".");
  return whole.replace(/\d+/, (digits) => comma(BigInt(digits))) + (fraction ? `.${fraction.padEnd(places, "0")}` : "");
}

export function brief(ms) {
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  for (const [size, unit, smaller, next] of [[86400, "d", 3600, "h"], [3600, "h", 60, "min"], [60, "min", 1, "s"]]) {
    const rest = Math.floor((seconds % size) / smaller);
    if (seconds >= size) return `${Math.floor(seconds / size)} ${unit}` + (rest ? ` ${rest} ${next}` : "");
  }
  return `${seconds} s`;
}

// stopwatch spells a time on an axis whose ticks are step apart.
export function stopwatch(ms, step) {
  const decimals = step >= 1000 ? 0 : step >= 100 ? 1 : step >= 10 ? 2 : 3;
  const seconds = ((ms % 60000) / 1000).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const minutes = Math.floor(ms / 60000);
  if (minutes < 60) return `${minutes}:${seconds}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });
export const date = (time) => `${new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" })}, ${clock(time)}`;
