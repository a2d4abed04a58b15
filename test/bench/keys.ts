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

/** A reply that never ends, at about 500 tokens a second. */
function endlessReply() {
  const event = (body) => `data: ${JSON.stringify(body)}\n\n`;
  let timer: Timer;
  let n = 0;
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(event({ type: "response.output_item.added", item: { ...say(""), id: "endless" } }));
      timer = setInterval(() => {
        const delta = ++n % 20 === 0 ? `\n\n\`\`\`ts\nconst n = ${n};\n\`\`\`\n\n` : "some **more** words ";
        controller.enqueue(event({ type: "response.output_text.delta", delta }));
      }, 10);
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

box.model.replies = [endlessReply];
await screen.send("stream");
await screen.see("const n");
await measure(screen, "5,000 entries, while a reply streams");
await screen.press("ctrl-c");
await screen.see("Interrupted");

for (let n = 0; n < 40_000; n++) box.write(`d${n % 500}/f${n}`, `${n} `.repeat(500));
box.model.replies = [[sh("touch captured")]];
await screen.send("capture");
await measure(screen, "5,000 entries, while a snapshot runs", () => !box.has("captured"));
await cleanUp();
