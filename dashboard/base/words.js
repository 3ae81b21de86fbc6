// Numbers, times and names as people read them.

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const GROUPED = new Intl.NumberFormat("en-US", {maximumSignificantDigits: 21});
const ROUGH = new Intl.NumberFormat(
    "en-US", {notation: "compact", maximumSignificantDigits: 3});

export function number(value) {
  return GROUPED.format(value);
}

// "12.3K"
export function roughly(value) {
  return ROUGH.format(value);
}

export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);

  if (whole < 120) return `${whole} s`;
  if (minutes < 120) return `${minutes} min`;
  if (hours < 48) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export function secondsBetween(from, to) {
  return (Date.parse(to) - Date.parse(from)) / 1000;
}

export function bytes(value) {
  let unit = 0;

  for (; value >= 1000 && unit + 1 < BYTE_UNITS.length; unit++) value /= 1024;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${BYTE_UNITS[unit]}`;
}

// "2030-01-31 09:41:07" in the reader's time zone, of what Date understands.
export function localTime(time) {
  const date = new Date(time ?? NaN);

  if (isNaN(date)) return "";
  return new Date(date - date.getTimezoneOffset() * 60000)
      .toISOString()
      .slice(0, 19)
      .replace("T", " ");
}

export function clockTime(time) {
  return localTime(time).slice(11);
}

// "rank stuck" for "rank_stuck".
export function spaced(name) {
  return name === "io_stall" ? "I/O stall" : (name ?? "").replaceAll("_", " ");
}

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function shorten(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function userOf(job) {
  return job.user ?? `uid ${job.uid ?? "unknown"}`;
}
