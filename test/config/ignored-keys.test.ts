import { expect, test } from "bun:test";
import { ignoredKeys } from "../../src/config/ignored-keys.ts";
import { KNOWN_KEYS } from "../../src/config/known-keys.ts";
import { loadConfig } from "../../src/config/load.ts";
import { dottedKey } from "../../src/config/table.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box, jsonLines } from "../support/box.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const ignoredIn = (config, overrides = []) =>
  ignoredKeys(loadConfig(new Box({ config }).host, { overrides })).map(dottedKey);

test("every key that is listed as having no effect is named", () => {
  const keys = Object.entries(KNOWN_KEYS.ignored).flatMap(([table, names]) =>
    names.split(/\s+/).map((name) => [table.replace("*", "x"), name].filter(Boolean).join(".")),
  );
  const seeds = 'sandbox_mode = "read-only"\nmodel_providers.x.auth.command = "x"';
  expect(ignoredIn([seeds, ...keys.map((key) => `${key} = "odd"`)].join("\n")).sort()).toEqual(keys.sort());
});

test("keys inside features, roles and the keymap are named, and so are unknown ones", () => {
  const config = `modle = "x"
features = { unified_exec = false, apps = true, network_proxy = { mode = "full", proxy_url = "x" } }
agents = { max_depth = 2, job_max_runtime_seconds = 5, helper = { description = "d", colour = "red" } }
tui.keymap.global.open_agents = "f9"`;
  expect(ignoredIn(config, ["features.network_proxy=true", "typo=1"]).sort()).toEqual([
    "agents.helper.colour",
    "agents.job_max_runtime_seconds",
    "features.apps",
    "features.network_proxy.proxy_url",
    "features.unified_exec",
    "modle",
    "tui.keymap.global.open_agents",
  ]);
});

test("state, and values that say what codEx does, are not named", () => {
  const config = `analytics.enabled = false
feedback.enabled = true
otel = { exporter = "none", log_user_prompt = false }
features = { apps = false, unified_exec = true, web_search_request = true, token_budget = { enabled = false, x = 1 } }
notice.hide_rate_limit_model_nudge = true
tui = { theme = "x", model_availability_nux = { a = 1 } }
marketplaces.m.last_updated = "2026"`;
  expect(ignoredIn(config, ["feedback.enabled=false"])).toEqual([]);
});

test("exec names a key on stderr one time, and doctor always", async () => {
  const box = new Box({ config: 'file_opener = "cursor"' });
  const first = await box.turn([], { args: ["--json"] });
  expect(first.stderr).toContain("note: No effect in codEx: file_opener. `codex doctor`");
  expect(JSON.stringify(jsonLines(first.stdout))).not.toContain("file_opener");
  expect((await box.turn()).stderr).not.toContain("No effect");
  expect((await box.turn([], { args: ["-c", "log_dir=x"] })).stderr).toContain("No effect in codEx: log_dir. ");
  box.write(`${box.codexHome}/ignored_settings.json`, "{");
  expect((await box.turn()).stderr).toContain("file_opener");
  const { settings } = JSON.parse((await box.run(["doctor", "--json"])).stdout).checks;
  expect(settings).toEqual({
    status: "warning",
    summary: `${box.codexHome}/config.toml:3: file_opener has no effect.`,
  });
});

test("a client of the server and the chat are each told", async () => {
  const box = trustedBox({ config: 'file_opener = "cursor"' });
  const client = await ServerClient.onStdio(box).greet();
  for (const _ of [1, 2]) await client.request("thread/start", {});
  await client.request("thread/loaded/list", {});
  expect(JSON.stringify(client.all("warning")).match(/file_opener/g)).toHaveLength(1);
  await new Screen(box).see("No effect in codEx: file_opener.");
});

test.each([
  ["rewind_max_snapshots = 10001", "rewind_max_snapshots must be 10000 or less."],
  ["mcp_oauth_callback_port = -1", "mcp_oauth_callback_port must be 0 or more."],
  ["model_context_window = inf", "must be a whole number."],
  ["model_context_window = nan", "must be a number, not nan."],
  ["model_context_window = 9223372036854775807", "this number is too large."],
])("%s is explained", (config, message) => {
  expect(() => ignoredIn(config)).toThrow(message);
});
