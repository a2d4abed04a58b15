// With --no-alt-screen, under a real tmux, which wraps and scrolls as no emulator in a test is sure to.
import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { say } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const numbersAfter = (word, text) => [...text.matchAll(new RegExp(`${word}-(\\d+)\\b`, "g"))].map(([, n]) => Number(n));
const reply = (count) =>
  say(
    numbers(count)
      .map((n) => `**said-${n}** ${"word ".repeat(12)}`)
      .join("\n\n"),
  );
const afterHistory = (count) => ["sh", "-c", `seq -f before-%g ${count}; exec "$0" --no-alt-screen`];

async function inTmux(box, history) {
  const tmux = (...args) => {
    const command = ["tmux", "-u", "-f", "/dev/null", "-S", `${box.root}/tmux`, ...args];
    return Bun.spawnSync(command, { cwd: box.workspace, env: box.env }).stdout.toString();
  };
  tmux("new-session", "-d", "-x", "90", "-y", "30", ...afterHistory(history), box.executable);
  afterTest(() => tmux("kill-server"));
  const shown = () => tmux("capture-pane", "-p");
  const waitFor = (condition) =>
    until(() => condition(shown())).catch(() => {
      throw new Error(`Gave up waiting for ${condition} on this screen:\n${shown()}`);
    });
  const see = (text) => waitFor((screen) => screen.includes(text));
  const press = (key) => tmux("send-keys", key);
  async function type(text) {
    tmux("send-keys", "-l", text);
    await see(text);
    await Bun.sleep(150);
  }
  async function send(text) {
    await type(text);
    press("Enter");
  }
  /** A key is drawn only after the new size is. */
  async function resize(columns, rows) {
    tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`);
    const size = () => Bun.spawnSync(["stty", "-F", tmux("display", "-p", "#{pane_tty}").trim(), "size"]).stdout;
    await until(() => size().toString() === `${rows} ${columns}\n`);
    await type("draft");
    press("C-u");
    await waitFor((screen) => !screen.includes("draft"));
  }
  await see("context left");
  return { see, waitFor, press, send, resize, all: () => tmux("capture-pane", "-p", "-J", "-S", "-") };
}

test.each([
  [3, 2],
  [80, 40],
])("%d rows of history outlast every redraw of a reply of %d paragraphs", async (history, paragraphs) => {
  const box = trustedBox();
  const { see, waitFor, press, send, resize, all } = await inTmux(box, history);
  const expectHistory = () => expect(numbersAfter("before", all())).toEqual(numbers(history));
  box.model.replies = [[reply(paragraphs)], [say("SECOND")], [say("ASIDE")]];
  await send("first");
  await see("Worked for");
  for (const [columns, rows] of [
    [50, 30],
    [120, 14],
    [70, 40],
    [90, 30],
  ])
    await resize(columns, rows);
  expectHistory();
  expect(numbersAfter("said", all())).toEqual(numbers(paragraphs));
  expect(all().match(/context left|^›.*/gm)).toHaveLength(3);

  await send("/raw");
  await see(`**said-${paragraphs}**`);
  await send("second");
  await waitFor((screen) => /SECOND.*Worked for/s.test(screen));
  await send("/side aside");
  await waitFor((screen) => /ASIDE.*Worked for/s.test(screen));
  press("C-c");
  await waitFor((screen) => screen.includes("SECOND") && !screen.includes("ASIDE"));
  await send("/rewind");
  await see("Conversation only");
  press("2");
  await see("Go back to before");
  press("Enter");
  await see("Rewound");
  press("C-u");
  expectHistory();

  press("C-l");
  await waitFor((screen) => !/Rewound|before-|said-/.test(screen));
  await send("third");
  await see("Worked for");
  await send("/clear");
  await waitFor((screen) => !screen.includes("Worked for") && screen.includes("context left"));
  expectHistory();
  expect(all().match(/context left/g)).toHaveLength(1);
});

test("history that is still on the screen outlasts Ctrl+L, in a terminal that does not save what is erased", async () => {
  const box = trustedBox();
  const screen = await Screen.open(box, { command: [...afterHistory(3), box.executable] });
  await screen.press("ctrl-l");
  await screen.gone("before-");
  expect(numbersAfter("before", screen.scrollback)).toEqual(numbers(3));
});

test("a reply that is arriving during a resize is printed whole, and once", async () => {
  const box = trustedBox();
  const screen = await Screen.open(box, { command: [...afterHistory(40), box.executable] });
  box.model.replies = [{ items: [reply(3)], stallAfter: 14 }];
  await screen.send("go");
  await screen.see("said-3");
  screen.resize(50, 24);
  await screen.type("draft");
  expect(numbersAfter("before", screen.scrollback)).toEqual(numbers(40));
  expect(numbersAfter("said", screen.scrollback)).toEqual(numbers(3));
});

test("a long reply that is arriving is not printed again by each resize", async () => {
  const box = trustedBox();
  const { see, send, resize, all } = await inTmux(box, 3);
  const lines = numbers(60).map((n) => `said-${n} ${"word ".repeat(12)}`);
  const text = `${lines.join("\n")}\nshort\nlines\nLAST`;
  box.model.replies = [{ items: [say(text)], stallAfter: 2 + Math.ceil(text.length / 20) }];
  await send("go");
  await see("LAST");
  for (const columns of [50, 120, 60]) await resize(columns, 30);
  expect(numbersAfter("said", all())).toEqual(numbers(60));
  expect(all().match(/word/g)).toHaveLength(60 * 12);
  expect(all()).toMatch(/short\s+lines\s+LAST.*to interrupt/s);
});
