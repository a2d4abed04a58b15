// How long a key takes to paint, from its write to the terminal until its echo. Usage: npm run bench -- keys
import { cleanUp } from "../support/cleanup.ts";
import { say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { ms, percentile, table } from "./shared/measure.ts";

const KEYS = 100;
const row = table("Transcript", "Median", "95%", "Worst");
const entry = (n) => `Entry ${n} has **bold**, \`code\` and enough words to fill a row or two. `.repeat(2);

async function measure(screen, name, stillHolds = () => true) {
  const times = [];
  while (times.length < KEYS && stillHolds()) {
    const letter = String.fromCharCode(0x430 + (times.length % 32));
    const painted = Promise.withResolvers();
    screen.onOutput = (text) => text.includes(letter) && painted.resolve(performance.now());
    const pressed = performance.now();
    screen.write(letter);
    times.push((await painted.promise) - pressed);
    await Bun.sleep(15);
    screen.write("\x7f");
    await Bun.sleep(15);
  }
  row(
    times.length < KEYS ? `${name} (only ${times.length} keys)` : name,
    ...[0.5, 0.95, 1].map((share) => ms(percentile(times, share))),
  );
}

/** A reply that never ends: `start`, and then a piece every 10 ms. */
function endlessReply(start, pieceOf) {
  const event = (body) => `data: ${JSON.stringify(body)}\n\n`;
  let timer: Timer;
  let n = 0;
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(event({ type: "response.output_item.added", item: { ...say(""), id: "endless" } }));
      const send = (delta) => controller.enqueue(event({ type: "response.output_text.delta", delta }));
      send(start);
      timer = setInterval(() => send(pieceOf(++n)), 10);
    },
    cancel: () => clearInterval(timer),
  });
  return new Response(stream, { headers: { "content-type": "text/event-stream" } });
}

const box = trustedBox();
const screen = await Screen.open(box, { columns: 120, rows: 50, background: "0000/0000/0000" });
await measure(screen, "Empty");
await screen.turn(
  "fill",
  Array.from({ length: 5000 }, (_, n) => say(entry(n))),
);
await measure(screen, "5,000 entries");

const codeLine = (n) => `const value${n} = compute("text", ${n}); // A comment.\n`;
const tableRow = (n) => `| cell${n} | **bold** and \`code\` | ${n} |\n`;
const lines = (count, lineOf) => Array.from({ length: count }, (_, n) => lineOf(n)).join("");
/** What streams: its name, a text that shows once it has begun, its start and its pieces. */
const STREAMS = [
  ["a reply", "const n", "", (n) => (n % 20 ? "some **more** words " : `\n\n\`\`\`ts\nconst n = ${n};\n\`\`\`\n\n`)],
  ["2,000 lines of code", "compute", `\`\`\`ts\n${lines(2000, codeLine)}`, codeLine],
  ["a table of 1,000 rows", "bold and code", `| A | B | C |\n|---|---|---|\n${lines(1000, tableRow)}`, tableRow],
  ["an 80 KB token", "QUJDQUJD", `\`\`\`ts\n${"QUJD".repeat(20_000)}`, () => "QUJD".repeat(5)],
];

/** Changes the width as a dragged edge does, 20 times a second. */
async function measureWhileResizing(name) {
  let step = 0;
  const timer = setInterval(() => screen.child.terminal.resize(119 - (step++ % 30), 50), 50);
  await measure(screen, name);
  clearInterval(timer);
  screen.resize(120, 50);
}

await measureWhileResizing("5,000 entries, while the window resizes");
for (const [name, sign, start, pieceOf] of STREAMS) {
  box.model.replies = [() => endlessReply(start, pieceOf)];
  await screen.send("stream");
  await screen.see(sign);
  await measure(screen, `5,000 entries, streaming ${name}`);
  await measureWhileResizing("The same, while the window resizes");
  await screen.press("ctrl-c");
  await screen.see(/Interrupted(?!.*to interrupt\))/s);
}

for (let n = 0; n < 40_000; n++) box.write(`d${n % 500}/f${n}`, `${n} `.repeat(500));
box.model.replies = [[sh("touch captured")]];
await screen.send("capture");
await measure(screen, "5,000 entries, while a snapshot runs", () => !box.has("captured"));
await cleanUp();
