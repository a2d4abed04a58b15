import { expect, test } from "bun:test";
import { ChatGptBox } from "../support/chatgpt.ts";
import { httpError, say, sh } from "../support/model.ts";
import { Screen } from "../support/screen.ts";
import { spawn, team, wait } from "../support/team.ts";

/** For a million tokens, gpt-6-sol costs $2 in, $0.20 cached and $10 out, and gpt-6-luna a twentieth of that. */
function newBox(config = "") {
  const box = new ChatGptBox();
  box.configure({
    model: "gpt-6-sol",
    config: `${config}\n[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"`,
  });
  box.env.CODEX_API_KEY = "sk-test";
  return box;
}

function billed(items, input_tokens = 100_000, cached_tokens = 0) {
  const usage = { input_tokens, input_tokens_details: { cached_tokens }, output_tokens: 10_000 };
  return { items, completed: { usage: { ...usage, total_tokens: input_tokens + 10_000 } } };
}

const done = [say("done")];
const summaryOf = ({ stderr }) => stderr.slice(stderr.indexOf("tokens used")).trim();

test("exec counts its own run, and the chat the whole thread, each request at its model's price", async () => {
  const box = newBox('tui.status_line = ["context-remaining", "cache-share", "estimated-cost"]');
  const first = await box.turn([billed([sh("true")]), billed(done, 100_000, 100_000)]);
  expect(summaryOf(first)).toBe("tokens used: 220000 (input 50% cached)\nestimated cost: $0.42");
  const second = await box.nextTurn([billed(done, 200_000)], { args: ["-m", "gpt-6-luna"] });
  expect(summaryOf(second)).toBe("tokens used: 210000\nestimated cost: $0.0250");

  const screen = await Screen.open(box, { args: ["resume", "--last", "--include-non-interactive"], rows: 50 });
  await screen.see(/25% cached · \$0\.4[45]/);
  await screen.send("/status");
  await screen.see(/400K in \(25% cached\), 30K out\n +Cost +about \$0\.4[45]/);
});

test("a reply that is cut at the output limit is counted too", async () => {
  const response = { ...billed([]).completed, incomplete_details: { reason: "max_output_tokens" } };
  const run = await newBox().turn([{ end: { type: "response.incomplete", response } }, billed(done)]);
  expect(summaryOf(run)).toStartWith("tokens used: 220000\n");
});

test("a long prompt is billed at its higher rate, and a compaction is counted", async () => {
  const box = newBox();
  const sealed = { type: "compaction", encrypted_content: "sealed" };
  const run = await box.turn([billed([sh("true")], 300_000), billed([sealed]), billed(done)]);
  expect(run.stderr).toContain("context compacted");
  expect(summaryOf(run)).toEndWith("$1.95");
});

test("a sub-agent's requests are counted at the price of its own model", async () => {
  const box = newBox();
  const root = [billed([spawn("helper", { model: "gpt-6-luna", fork_turns: "none" })]), billed([wait]), billed(done)];
  expect(summaryOf(await box.turn(team(box, root, [billed(done, 200_000 + 50_000)])))).toEndWith("$0.93");
});

test("a plan, a tier and an unknown model show no cost, and a mixed thread says what its cost covers", async () => {
  const box = newBox();
  for (const args of [
    ["-c", "service_tier=fast"],
    ["-m", "gpt-6-sol-next"],
  ]) {
    expect(summaryOf(await box.turn([billed(done)], { args }))).toBe("tokens used: 110000");
  }
  await box.turn([billed(done)]);
  box.signIn();
  delete box.env.CODEX_API_KEY;
  expect(summaryOf(await box.nextTurn([billed(done)]))).toBe("tokens used: 110000");
  const screen = await Screen.open(box, { args: ["resume", "--last", "--include-non-interactive"], rows: 50 });
  await screen.send("/status");
  await screen.see("about $0.30 for 50% of the tokens");
});

test("the chat goes on after a spent limit resets, only if the person accepts and leaves it waiting", async () => {
  const box = newBox().signIn();
  delete box.env.CODEX_API_KEY;
  const spent = (seconds) =>
    httpError(429, { type: "usage_limit_reached", resets_at: Math.floor(Date.now() / 1000) + seconds });
  const screen = await Screen.open(box, { rows: 40 });
  async function meetLimit(seconds) {
    box.model.replies = [spent(seconds), [say("RESUMED")]];
    await screen.send("work");
    await screen.see(/Go on then\?.*enter select/s);
  }
  await meetLimit(-60);
  await screen.press("2");
  await screen.gone("Go on then?");
  await meetLimit(3600);
  await screen.press("enter");
  await screen.see(/Waiting until.*enter select/s);
  await screen.press("esc");
  await screen.gone("Waiting until");
  expect(box.model.requests.length).toBe(2);

  await meetLimit(-4);
  await screen.press("enter");
  await screen.see("RESUMED");
  expect([box.model.requests.length, box.request.raw.includes("The usage limit has reset")]).toEqual([4, true]);
});
