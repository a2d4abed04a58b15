// Ways to take a figure: a median time, with the peak memory of the process that did the work.
import { Screen } from "../../support/screen.ts";
import { median, repeated, shown } from "./measure.ts";
import { peakOf, peakUntilExit } from "./processes.ts";

const RUNS = 3;

export async function typical(measure, runs = RUNS) {
  const figures = await repeated(runs, measure);
  return { time: median(figures.map(({ time }) => time)), peak: median(figures.map(({ peak }) => peak)) };
}

/** A whole run of `codex exec`. */
export async function execFigure(box, args, replies = []) {
  Object.assign(box.model, { replies, requests: [] });
  const start = performance.now();
  const peak = await peakUntilExit(box.start(["exec", "-s", "workspace-write", ...args]));
  return { time: performance.now() - start, peak };
}

/** From launching the chat until it shows `text`, or else what `then` goes on to time. */
export async function chatFigure(box, args, text, then) {
  const start = performance.now();
  const screen = new Screen(box, {
    command: [box.executable],
    args,
    columns: 120,
    rows: 40,
    background: "0000/0000/0000",
  });
  // A program that asks for the colours would otherwise wait for them.
  screen.emulator.parser.registerOscHandler(10, () => screen.write("\x1b]10;rgb:ffff/ffff/ffff\x07"));
  await shown(screen, text);
  const opening = performance.now() - start;
  const figure = { time: then ? await then(screen) : opening, peak: peakOf(screen.child.pid) };
  screen.child.kill("SIGKILL");
  await screen.child.exited;
  return figure;
}
