// Samples of the smaller stored formats, as the first release of each wrote them. They are never edited.
import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { changedSources } from "../../src/agent/memories/consolidate.ts";
import { readProgress } from "../../src/agent/memories/progress.ts";
import { memoryPaths } from "../../src/config/memories.ts";
import { managedProgram } from "../../src/server/daemon/program.ts";
import { asAnthropic } from "../support/anthropic.ts";
import { Box } from "../support/box.ts";
import { chatSay } from "../support/servers.ts";

function boxWith(sample, options) {
  const box = new Box(options);
  cpSync(join(import.meta.dir, sample), box.codexHome, { recursive: true });
  return box;
}

test("a setting that was named as having no effect is not named again", async () => {
  const box = boxWith("ignored-settings-1", { config: 'file_opener = "vscode"\nlog_dir = "logs"' });
  expect((await box.turn()).stderr).toContain("No effect in codEx: log_dir. ");
});

// One thread was summed up and folded in, and the next failed.
test("the progress of memories is read whole, and what was folded in is not folded in again", () => {
  const box = boxWith("memories-1");
  const paths = memoryPaths(box.codexHome);
  const progress = readProgress(paths);
  expect(progress).toEqual(JSON.parse(box.read(paths.progress)));
  expect([changedSources(paths, {}).length, changedSources(paths, progress.folded).length]).toEqual([1, 0]);
});

test("a thread's signed and redacted thinking go back to Anthropic", async () => {
  const box = boxWith("provider-data-1", { model: "claude-opus-5", provider: 'wire_api = "anthropic"' });
  asAnthropic(box);
  await box.turn([], { args: ["resume", "01a2d5e8-4934-77bf-8b1b-7b27f0813483"] });
  expect(box.model.requests[0].body.messages[1].content).toMatchObject([
    { type: "thinking", thinking: "Let me see.", signature: "D+MhifXIN+x0JVRNCVXvgjaH+Lk=" },
    { type: "redacted_thinking", data: "REDACTED" },
    { type: "text", text: "Seen." },
  ]);
});

test("a thread's thought signature and reasoning details go back over Chat Completions", async () => {
  const box = boxWith("provider-data-1", { model: "house-model", provider: 'wire_api = "chat"' });
  await box.turn([chatSay("ok")], { args: ["resume", "01a2d5e8-496f-7616-8e32-11f40d53767b"] });
  expect(box.request.body.messages.filter(({ role }) => role === "assistant")).toMatchObject([
    { tool_calls: [{ extra_content: { google: { thought_signature: "SIGNED" } } }] },
    { content: "ok", reasoning_details: [{ type: "reasoning.encrypted", data: "SEALED" }] },
  ]);
});

test("the daemon stays pinned to its copy of the package", () => {
  const box = boxWith("daemon-1");
  const release = "packages/app-server-daemon/pinned/local-b4d89a2491263b70-x86_64-unknown-linux-gnu";
  expect(managedProgram(box.host)).toEqual({ path: join(box.codexHome, release, "bin/codex"), version: "0.177.4" });
});
