// What every benchmark shares: timing, medians, and Markdown tables for docs/performance.md.
import { cleanUp } from "../../support/cleanup.ts";

export const MB = 2 ** 20;
const PATIENCE_MS = 180_000;

/** In milliseconds. */
export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);

export async function repeated(runs, measure) {
  const results = [];
  for (let run = 0; run < runs; run++) results.push(await measure(run));
  return results;
}

/** The median for each side. They take turns, so that a busy moment costs them alike. */
export async function alternately(runs, sides, measure) {
  const rounds = await repeated(runs, () => repeated(sides.length, (side) => measure(sides[side])));
  return sides.map((_, side) => median(rounds.map((round) => round[side])));
}

/** Resolves as soon as the screen matches. `Screen.see` looks only now and then, which would blur a time. */
export function shown(screen, wanted) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const look = () => (wanted instanceof RegExp ? wanted.test(screen.text) : screen.text.includes(wanted)) && resolve();
  const listener = screen.emulator.onWriteParsed(look);
  const timer = setTimeout(() => reject(new Error(`No ${wanted} on this screen:\n${screen.text}`)), PATIENCE_MS);
  look();
  return promise.finally(() => {
    listener.dispose();
    clearTimeout(timer);
  });
}

/** The Enter comes apart from the text, or it would be taken for a line of the paste. */
export async function enter(screen, text, outcome) {
  screen.paste(text);
  await shown(screen, `› ${text}`);
  await Bun.sleep(30);
  return timed(() => screen.write("\r") && shown(screen, outcome));
}

export const count = (value) => Math.round(value).toLocaleString("en");
export const ms = (value) => `${value < 10 ? value.toFixed(1) : count(value)} ms`;
export const mb = (bytes) => `${bytes < 10 * MB ? (bytes / MB).toFixed(1) : count(bytes / MB)} MB`;
export const ratio = (a, b) => (a / b < 0.01 ? (a / b).toPrecision(1) : (a / b).toFixed(a / b < 10 ? 2 : 0));

/** Prints the head, and returns what prints a row. */
export function table(...headings) {
  const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log();
  row(...headings);
  console.log(`|${"---|".repeat(headings.length)}`);
  return row;
}

/** Runs the parts that the command line names, or else all, and clears up after each. */
export async function runParts(parts) {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
  const unknown = names.find((name) => !Object.hasOwn(parts, name));
  if (unknown) throw new Error(`There is no part "${unknown}". There are: ${Object.keys(parts).join(", ")}.`);
  for (const name of names) await Promise.try(parts[name]).finally(cleanUp);
}
