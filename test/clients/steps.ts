// What the clients' tests share. With CODEX_TEST_CONTROL=1 their steps run on Codex, which shows that they are fair.
import { expect } from "bun:test";
import { EXECUTABLE } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { httpError, textOf } from "../support/model.ts";
import { offline } from "../support/offline.ts";
import { installCodex, installNode } from "../support/peers.ts";
import { trustedBox } from "../support/screen.ts";

const SUBJECT = process.env.CODEX_TEST_CONTROL ? await installCodex() : EXECUTABLE;
const NODE = await installNode();

/** The steps have no network, so that neither Codex nor a client reaches its vendor. */
export const clientSteps = (file, defineTests) => offline(file, defineTests, { usesSandbox: true, isListed: true });

/** A box whose `executable` is the program under test. A failed request to the model is not tried again. */
export function clientBox(config = "") {
  const box = trustedBox();
  const trust = `[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"`;
  const quiet = "analytics.enabled = false\nfeatures.plugins = false\ncheck_for_update_on_startup = false";
  box.configure({
    config: `${quiet}\n${config}\n${trust}`,
    provider: "request_max_retries = 0\nstream_max_retries = 0",
  });
  box.executable = SUBJECT;
  // The ACP adapter asks for a title too, in a thread of its own.
  box.model.isTitleSchema = (schema) => schema?.properties?.title;
  return box;
}

export const refusedKey = () => httpError(401, { message: "Incorrect API key provided", code: "invalid_api_key" });
export const spentQuota = () =>
  httpError(429, { type: "insufficient_quota", code: "insufficient_quota", message: "Quota exceeded" });
/** A reply that begins and never ends. */
export const ENDLESS = { items: [], stallAfter: 1 };

const messagesIn = (box) => box.request.body.input.filter(({ content, role }) => role && content);
/** All the text of the messages in the model's latest request. */
export const sentText = (box) => textOf(messagesIn(box).map(({ content }) => ({ text: textOf(content) })));
export const sentImages = (box) =>
  messagesIn(box)
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === "input_image");

/** Kills a child that leads its own session, and what it has started there. */
export function killSession(child) {
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
  return child.exited;
}

export function startNode(box, script, options) {
  const child = Bun.spawn([NODE, script], { cwd: box.workspace, env: box.env, detached: true, ...options });
  afterTest(() => killSession(child));
  return child;
}

/** Runs `step(given, ...modules)` in Node and returns its result. It sees no variable of the test's but `given`. */
export async function inNode(box, modules, step, given = {}) {
  const script = `
    const modules = await Promise.all(${JSON.stringify(modules)}.map((path) => import(path)));
    const given = ${JSON.stringify({ executable: box.executable, cwd: box.workspace, ...given })};
    console.log(JSON.stringify(await (${step})(given, ...modules)));`;
  const child = startNode(box, box.write("../step.mjs", script), { stderr: "pipe" });
  const [stdout, stderr, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}
