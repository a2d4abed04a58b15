// Runs only where CODEX_TEST_GGUF names a model, with llama.cpp's llama-server on the PATH. It takes some minutes.
// CODEX_TEST_RECORD names a folder for all that the server sends; those in streams/ were made so, with
// HuggingFaceTB/SmolLM2-135M-Instruct (Apache 2.0) and llama.cpp b9222.
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { restore } from "../support/rewind.ts";

const { CODEX_TEST_GGUF: gguf, CODEX_TEST_RECORD: recordings } = process.env;
const MINUTES = 60_000;

async function startServer(box, more) {
  const unix = join(box.root, "llama.sock");
  const template = join(import.meta.dir, "tools.jinja");
  const flags = "-t 1 -np 1 -n 200 --temp 0 --dry-multiplier 0.8 --dry-allowed-length 12".split(" ");
  const server = Bun.spawn(
    ["llama-server", "-m", gguf, "--host", unix, "--chat-template-file", template, ...flags, ...more],
    {
      stderr: "ignore",
    },
  );
  afterTest(() => {
    server.kill("SIGKILL");
    return server.exited;
  });
  await until(async () => (await fetch("http://localhost/health", { unix }).catch(() => ({}))).ok);
  return unix;
}

/** Passes every request on unchanged, and keeps those for a reply. */
async function boxOnServer(wire, name, flags) {
  const box = new Box({
    model: "local",
    config: "[features]\ngoals = false\nmulti_agent = false",
    provider: `wire_api = "${wire}"\nstream_max_retries = 0\nstream_idle_timeout_ms = ${10 * MINUTES}`,
  });
  const unix = await startServer(box, flags);
  const exchanges = [];
  box.model.answer = async (request) => {
    const sent = await request.text();
    const response = await fetch(request.url, { unix, method: request.method, body: sent || undefined });
    const reply = await response.text();
    if (sent) exchanges.push({ sent, status: response.status, reply });
    if (sent && recordings) await Bun.write(join(recordings, `${wire}-${name}-${exchanges.length}.txt`), reply);
    return new Response(reply, response);
  };
  return { box, exchanges };
}

describe.skipIf(!gguf).each(["chat", "responses", "anthropic"])("llama-server on the %s wire", (wire) => {
  test(
    "the model's command runs, and it is told the output",
    async () => {
      const { box, exchanges } = await boxOnServer(wire, "call", ["-c", "4096"]);
      box.write("notes.txt", "");
      const { stdout, stderr } = await box.turn([], { prompt: "Run the command ls" });
      console.log(stderr);
      expect(stderr).toContain("a context of only 4096 tokens");
      expect(exchanges.map(({ status }) => status)).toEqual([200, 200]);
      expect(exchanges[1].sent).toContain("notes.txt");
      expect(stdout.trim()).not.toBe("");
    },
    5 * MINUTES,
  );

  test(
    "a rewind takes back the model's file and its turn, and the thread goes on",
    async () => {
      const { box, exchanges } = await boxOnServer(wire, "rewind", ["-c", "4096"]);
      await box.turn([], { prompt: "Run the command ls" });
      console.log((await box.nextTurn([], { prompt: "Run the command touch made.txt" })).stderr);
      expect(box.has("made.txt")).toBe(true);
      await restore(box, 2);
      expect(box.has("made.txt")).toBe(false);
      const before = exchanges.length;
      console.log((await box.nextTurn([], { prompt: "Run the command pwd" })).stderr);
      expect(exchanges[before]).toMatchObject({ status: 200, sent: expect.stringContaining("Run the command ls") });
      expect(exchanges[before].sent).not.toContain("touch made.txt");
    },
    10 * MINUTES,
  );

  test(
    "a context that the server refuses is compacted, and the thread goes on",
    async () => {
      // A tiny model rambles, so its replies end at the first line break.
      const { box, exchanges } = await boxOnServer(wire, "overflow", ["-c", "2048", "--reverse-prompt", "\n"]);
      // Each digit is a token, so these pass for a quarter of their size until the server counts them.
      const digits = "1234567890".repeat(200);
      // Fewer tools make a shorter prompt, and a quicker test.
      const args = ["--disable", "shell_tool", "--disable", "view_image"];
      await box.turn([], { args, prompt: digits, status: 1 });
      const { stderr } = await box.nextTurn([], { args, prompt: "What is the capital of France?" });
      console.log(stderr, exchanges.map(({ status }) => status).join());
      expect(exchanges[0].reply).toContain("exceed_context_size_error");
      expect(exchanges.at(-1)).toMatchObject({ status: 200, sent: expect.stringContaining("cut to make room") });
    },
    10 * MINUTES,
  );
});
