// Codex's own chat, as a client of the server by `--remote`.
import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { patch, say, sh } from "../support/model.ts";
import { installCodex } from "../support/peers.ts";
import { Screen } from "../support/screen.ts";
import { clientBox, clientSteps, ENDLESS, sentText, spentQuota } from "./steps.ts";

const CODEX = await installCodex();

async function serve() {
  const box = clientBox(
    'sandbox_mode = "workspace-write"\napproval_policy = "on-request"\ntui.animations = false\nnotice.model_migrations."gpt-5.5" = "gpt-6-sol"',
  );
  box.start(["app-server", "--listen", `unix://${box.path("../socket")}`]);
  await until(() => box.has("../socket"));
  return box;
}

async function chat(box, ...args) {
  const remote = ["--remote", `unix://${box.path("../socket")}`];
  const screen = new Screen(box, { command: [CODEX], args: [...args, ...remote], rows: 50, columns: 120 });
  await screen.see(/gpt-5\.5 .* · /i);
  return screen;
}

/** Codex takes a quick Enter after typed text for part of a paste, but not after a real paste. */
async function send(screen, text, ...replies) {
  screen.box.model.replies = replies;
  screen.paste(text);
  await screen.see(`› ${text}`);
  await screen.press("enter");
}

async function answered(screen, text) {
  await screen.see(text);
  await screen.gone("to interrupt");
}

clientSteps(import.meta.path, () => {
  test("a turn shows its command, its diff and its answer, and a later chat resumes it", async () => {
    const box = await serve();
    const screen = await chat(box);
    // Codex folds a turn's work away once it is answered.
    const answer = Promise.withResolvers();
    await send(screen, "FIRST", [sh("echo hi")], [patch("*** Add File: a.txt", "+1")], () => answer.promise);
    await screen.see(/Ran echo hi.*Added a\.txt \(\+1 -0\)/s);
    answer.resolve([say("ANSWER")]);
    await answered(screen, "ANSWER");
    await send(screen, "/quit");
    expect(await screen.child.exited).toBe(0);
    const later = await chat(box, "resume", "--last");
    await later.see("ANSWER");
    await send(later, "SECOND", [say("AGAIN")]);
    await later.see("AGAIN");
    expect(sentText(box)).toMatch(/FIRST.*ANSWER.*SECOND/s);
  });

  test("a command is approved", async () => {
    const screen = await chat(await serve());
    const escalated = { sandbox_permissions: "require_escalated", justification: "It is outside" };
    await send(screen, "run", [sh("touch ../outside", escalated)], [say("ANSWER")]);
    await screen.see("Yes, proceed");
    expect(screen.box.has("../outside")).toBe(false);
    // Codex drops the keys that come just after a question has opened.
    await until(() => screen.press("y").then(() => screen.box.has("../outside")));
    await screen.see("ANSWER");
  });

  test("Esc interrupts a turn", async () => {
    const screen = await chat(await serve());
    await send(screen, "wait", ENDLESS);
    await until(() => screen.box.request);
    await screen.see("to interrupt");
    await screen.press("esc");
    await screen.see("interrupted");
  });

  test("/status, /mcp, /compact, /fork and /model work", async () => {
    const screen = await chat(await serve());
    await send(screen, "hi", [say("ANSWER")]);
    await answered(screen, "ANSWER");
    await send(screen, "/status");
    await screen.see("110 total");
    await screen.press("esc");
    await screen.gone("Session status");
    for (const [command, shown] of [
      ["/mcp", "No MCP servers"],
      ["/compact", "compacted"],
      ["/fork", "forked from"],
      ["/model", "Select Model"],
    ]) {
      await send(screen, command);
      await answered(screen, shown);
    }
    expect(screen.scrollback).not.toMatch(/failed|error/i);
  });

  test("a spent quota is shown", async () => {
    const screen = await chat(await serve());
    await send(screen, "hi", spentQuota());
    await screen.see("Quota exceeded");
  });
});
