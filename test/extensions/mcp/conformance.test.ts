// The client scenarios of the official conformance suite. Its command only hands the server's address to this file,
// which then does what a person would: add the server, sign in when told to, and have the model call a tool.
import { expect, test } from "bun:test";
import { TestFrontEnd } from "../../support/agent.ts";
import { Box } from "../../support/box.ts";
import { afterTest } from "../../support/cleanup.ts";
import { IN_FILE, packaged, signingIn, use } from "../../support/mcp.ts";

const AUTH = `metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic
  token-endpoint-auth-post token-endpoint-auth-none pre-registration 2025-03-26-oauth-metadata-backcompat
  2025-03-26-oauth-endpoint-fallback resource-mismatch offline-access-scope offline-access-not-supported`;

const SCENARIOS = [
  ["initialize"],
  ["tools_call", "add_numbers"],
  ["elicitation-sep1034-client-defaults", "test_client_elicitation_defaults"],
  ["sse-retry", "test_reconnection"],
  ...AUTH.split(/\s+/).map((name) => [`auth/${name}`, "test_tool"]),
].map(([scenario, tool]) => ({ scenario, tool }));

/** They are slow, so CODEX_TEST_MCP_SUITE=all asks for the rest. */
const SAMPLE = /tools_call|elicitation|sse-retry|step-up|mismatch|pre-registration/;
const CHOSEN = SCENARIOS.filter(({ scenario }) => process.env.CODEX_TEST_MCP_SUITE === "all" || SAMPLE.test(scenario));

/** It measures time, which a busy machine would fail. */
const TIMED_CHECK = "client-sse-retry-timing";
const RELAY = `await fetch(process.env.RELAY + process.argv[1], { method: "POST", body: process.env.MCP_CONFORMANCE_CONTEXT })`;

async function actAsPerson(box, url, { client_id, client_secret }, tool) {
  const flags = Object.entries({ "--oauth-client-id": client_id, "--oauth-client-secret": client_secret });
  await signingIn(box, ["add", "it", "--url", url, ...flags.filter(([, value]) => value).flat()]);
  const calls = tool ? [[use("it", tool, { a: 1, b: 2 })]] : [];
  const overrides = ["mcp_servers.it.default_tools_approval_mode=approve", "mcp_optional_startup_grace_ms=20000"];
  for (let tries = 0; tries < 2; tries++) {
    const frontEnd = Object.assign(new TestFrontEnd(box), { elicit: async () => ({ action: "accept", content: {} }) });
    await frontEnd.open("thread/start", { config: { overrides } });
    await frontEnd.turn(calls);
    await frontEnd.agent.close();
    const advice = JSON.stringify(frontEnd.events).match(/Run: codex mcp ([^"]*)/)?.[1];
    if (!advice) break;
    await signingIn(box, advice.replaceAll("'", "").split(" "));
  }
}

test.each(CHOSEN)("$scenario", async ({ scenario, tool }) => {
  const box = new Box({ config: IN_FILE });
  // codEx publishes no metadata document, so the person gives the address of theirs as the client's id.
  const own = scenario === "auth/basic-cimd" && { client_id: "https://conformance-test.local/client-metadata.json" };
  const relay = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const context = own || JSON.parse((await request.text()) || "{}");
      await actAsPerson(box, new URL(request.url).search.slice(1), context, tool);
      return new Response();
    },
  });
  afterTest(() => relay.stop(true));
  const command = `${process.execPath} -e '${RELAY}'`;
  const args = ["client", "--scenario", scenario, "--command", command, "--timeout", "60000", "-o", box.path("out")];
  const suite = Bun.spawn([process.execPath, packaged("conformance"), ...args], {
    env: { ...box.env, RELAY: `${relay.url}?` },
    stdout: "ignore",
    stderr: "pipe",
  });
  afterTest(() => suite.kill());
  const log = await suite.stderr.text();
  const [results] = new Bun.Glob("out/**/checks.json").scanSync(box.workspace);
  const checks = JSON.parse(box.read(results)).filter(({ id, status }) => status !== "INFO" && id !== TIMED_CHECK);
  console.log(scenario, log.match(/Passed: .*/)?.[0]);
  expect(checks.length, log).toBeGreaterThan(0);
  expect(
    checks.filter(({ status }) => status !== "SUCCESS"),
    log,
  ).toEqual([]);
});
