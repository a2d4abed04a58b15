import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { previewImport, runImport } from "../../src/extensions/import/import.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { assistant, inClaude, SESSION_ID, user, writeJson, writeSession, writeSetup } from "../support/claude-code.ts";
import { textOf } from "../support/model.ts";
import { OFFLINE_CODEX } from "../support/protocol.ts";

const QUIET = { config: "[analytics]\nenabled = false\n[features]\nplugins = false" };
const TOKEN = "ghp_16C7e42F292c6912E7710c838347Ae178B4a";

const preview = (box, more) => previewImport(box.host, { includeHome: true, cwds: [box.workspace], ...more });
const choicesOf = (entries) => entries.map(({ itemType, cwd, name }) => ({ itemType, cwd, names: [name] }));
const configOf = (box, path = join(box.codexHome, "config.toml")) => Bun.TOML.parse(box.read(path));

async function importAll(box) {
  const { entries, warnings } = await preview(box);
  const { failures } = await runImport(box.host, choicesOf(entries));
  expect(failures).toEqual([]);
  return warnings.join("\n");
}

function filesUnder(folder) {
  const names = [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })].filter((name) => !name.endsWith(".lock"));
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(join(folder, name), "utf8")]));
}

async function importOverServer(client, box) {
  const { items } = await client.request("externalAgentConfig/detect", { includeHome: true, cwds: [box.workspace] });
  const { importId } = await client.request("externalAgentConfig/import", { migrationItems: items });
  const { params } = await client.next("externalAgentConfig/import/completed");
  expect(params.importId).toBe(importId);
  return { items, results: params.itemTypeResults };
}

function codexServer(box) {
  const start = (args, options) =>
    box.start.call({ ...box, executable: OFFLINE_CODEX[0] }, [...OFFLINE_CODEX.slice(1), ...args], options);
  return ServerClient.onStdio({ start }).greet();
}

test("a preview writes nothing, and an import converts each kind, once", async () => {
  const box = new Box();
  writeSetup(box);
  const before = filesUnder(box.root);
  const choices = choicesOf((await preview(box)).entries);
  expect(filesUnder(box.root)).toEqual(before);
  const outcomes = await Promise.all([runImport(box.host, choices), runImport(box.host, choices)]);
  expect(outcomes.map(({ imported }) => imported.length)).toEqual([10, 0]);

  const { shell_environment_policy, mcp_servers } = configOf(box);
  expect(shell_environment_policy).toEqual({ set: { PAGER: "cat" } });
  expect(mcp_servers).toEqual({
    files: { command: "true", args: ["-v"], env_vars: ["K"], env: { LEVEL: "3" }, enabled: false },
    web: { url: `${box.model.url}/mcp`, bearer_token_env_var: "T", env_http_headers: { X: "Y" }, enabled: false },
  });
  expect(box.read(join(box.codexHome, "config.toml"))).toContain("[mcp_servers.files]");
  expect(configOf(box, join(box.codexHome, "agents/critic.toml"))).toEqual({
    name: "critic",
    description: "Use when: done",
    sandbox_mode: "read-only",
    developer_instructions: "Find faults.",
  });
  expect(fs.statSync(join(box.home, ".agents/skills/tidy/run.sh")).mode & 0o100).toBe(0o100);
  const after = filesUnder(box.root);
  expect((await preview(box)).entries).toEqual([]);
  await runImport(
    box.host,
    choices.map(({ itemType, cwd }) => ({ itemType, cwd })),
  );
  expect(filesUnder(box.root)).toEqual(after);

  await box.turn([], { prompt: "$source-command-git-ship now" });
  for (const text of ["Be brief.", "Use tabs.", "Tidies up", "Ship $ARGUMENTS"])
    expect(box.request.raw).toContain(text);
  expect(box.request.raw).not.toContain("source-command-git-ship: ");
});

test("what exists stays, and an imported hook is not trusted", async () => {
  const box = new Box({
    config: '[shell_environment_policy.set]\nPAGER = "less"\n[mcp_servers.files]\ncommand = "mine"',
  });
  writeSetup(box);
  const own = { matcher: "Edit", hooks: [{ type: "command", command: "mine" }] };
  writeJson(box, join(box.codexHome, "hooks.json"), { hooks: { PreToolUse: [own] } });
  const kept = ["AGENTS.md", join(box.codexHome, "agents/critic.toml"), join(box.home, ".agents/skills/tidy/SKILL.md")];
  for (const path of kept) box.write(path, "# mine");
  expect(await importAll(box)).toContain("AGENTS.md exists, and stays as it is");
  for (const path of kept) expect(box.read(path)).toBe("# mine");
  expect(configOf(box).shell_environment_policy.set.PAGER).toBe("less");
  expect(configOf(box).mcp_servers.files).toEqual({ command: "mine" });
  const client = await ServerClient.onStdio(box).greet();
  const [{ hooks }] = (await client.request("hooks/list", { cwds: [box.workspace] })).data;
  expect(hooks.map(({ matcher, trustStatus }) => [matcher, trustStatus])).toEqual([
    ["Edit", "untrusted"],
    ["Bash", "untrusted"],
  ]);
  box.write("guard", "#!/bin/sh\necho guarded\n", 0o755);
  expect(Bun.spawnSync(["sh", "-c", hooks[1].command], { cwd: box.workspace }).stdout.toString()).toBe("guarded\n");
});

test("no secret reaches a project's file, or one that others can read", async () => {
  const box = new Box();
  const config = join(box.codexHome, "config.toml");
  fs.chmodSync(config, 0o644);
  const hook = { type: "command", command: "curl -H 'Authorization: Bearer hunter2'" };
  writeJson(box, inClaude(box, "settings.json"), { env: { GH_TOKEN: TOKEN } });
  writeJson(box, ".claude/settings.json", {
    env: { DB_PASSWORD: "hunter2", MODE: "dev" },
    hooks: { Stop: [{ hooks: [hook] }] },
  });
  writeJson(box, ".claude/settings.local.json", { env: { PLAIN: "hunter2" } });
  const local = { command: "true", env: { PLAIN: "hunter2" } };
  writeJson(box, join(box.home, ".claude.json"), { projects: { [box.workspace]: { mcpServers: { local } } } });
  writeJson(box, ".mcp.json", {
    mcpServers: {
      env: { command: "true", env: { API_KEY: "hunter2", ODD: TOKEN } },
      flag: { command: "true", args: ["--api-key", "hunter2"] },
      database: { command: "true", args: ["postgres://me:hunter2@db/x"] },
      query: { url: "https://example.test/?apiKey=hunter2" },
      header: { url: "https://example.test/", headers: { "X-Api-Key": "hunter2" } },
    },
  });
  box.write("CLAUDE.md", `Use ${TOKEN}`);
  box.write(".claude/skills/deploy/SKILL.md", "---\ndescription: d\n---\n");
  box.write(".claude/skills/deploy/.env", "A=hunter2");
  writeSession(box, [user(`use ${TOKEN}`), assistant("ok")]);
  const before = filesUnder(box.workspace);
  expect(await importAll(box)).not.toMatch(/hunter2|ghp_/);
  expect(Object.keys(filesUnder(box.workspace)).filter((name) => !(name in before))).toEqual([".codex/config.toml"]);
  expect(configOf(box, ".codex/config.toml")).toEqual({
    shell_environment_policy: { set: { MODE: "dev" } },
    mcp_servers: {
      local: { command: "true", env_vars: ["PLAIN"] },
      env: { command: "true", env_vars: ["API_KEY", "ODD"] },
    },
  });
  const holders = Object.entries(filesUnder(box.codexHome)).filter(([, text]) => text.includes(TOKEN));
  expect(holders.map(([name]) => name)).toEqual(["config.toml"]);
  expect(fs.statSync(config).mode & 0o077).toBe(0);
});

test("a config.toml in a repository of dotfiles gets no secret", async () => {
  const box = new Box();
  box.write(join(box.codexHome, ".git/HEAD"), "ref: refs/heads/main\n");
  writeJson(box, inClaude(box, "settings.json"), { env: { GH_TOKEN: TOKEN, MODE: "dev" } });
  expect(await importAll(box)).toContain("GH_TOKEN is left out");
  expect(configOf(box).shell_environment_policy.set).toEqual({ MODE: "dev" });
});

test("a project's links lead neither a read nor a write outside it", async () => {
  const box = new Box();
  const outside = join(box.root, "outside");
  fs.symlinkSync(box.write(join(outside, "notes.md"), "private"), box.path("CLAUDE.md"));
  for (const name of [".codex", ".agents"]) fs.symlinkSync(outside, box.path(name));
  writeJson(box, ".mcp.json", { mcpServers: { one: { command: "true" } } });
  box.write(".claude/commands/go.md", "Go.");
  expect(await importAll(box)).toContain("CLAUDE.md links outside the project");
  expect([box.has("AGENTS.md"), fs.readdirSync(outside)]).toEqual([false, ["notes.md"]]);
});

test("a bad file is named and costs only itself, and a BOM or CRLF changes nothing", async () => {
  const box = new Box();
  writeSetup(box);
  const clean = await preview(box);
  for (const [name, text] of Object.entries(filesUnder(box.root)))
    if (/claude/i.test(name)) fs.writeFileSync(join(box.root, name), `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  expect(await preview(box)).toEqual(clean);
  box.write(inClaude(box, "settings.json"), '{"env": ');
  box.write(inClaude(box, "agents/critic.md"), Buffer.from([0xff, 0xfe, 0x41, 0]));
  writeSession(box, [user(7), assistant("an answer to a damaged line")]);
  const servers = {
    old: { type: "sse", url: "http://a.test" },
    odd: 3,
    home: { command: `\${HOME}/x` },
    fine: { command: "true" },
  };
  writeJson(box, ".mcp.json", { mcpServers: servers });
  const warnings = await importAll(box);
  for (const text of [
    "settings.json:1 is not valid JSON",
    "critic.md is not UTF-8",
    "line 1 is damaged",
    "old.type",
    "odd must",
    `\${HOME}`,
  ])
    expect(warnings).toContain(text);
  expect(Object.keys(configOf(box, ".codex/config.toml").mcp_servers)).toEqual(["fine"]);
});

test("a session resumes from its last branch and summary, without what Claude Code added", async () => {
  const box = new Box();
  const call = (id) => ({ type: "tool_use", id, name: "Read", input: { id } });
  const result = (id, parentUuid) =>
    user([{ type: "tool_result", tool_use_id: id, content: [{ type: "text", text: `of ${id}` }] }], { parentUuid });
  const path = writeSession(box, [
    user("early"),
    assistant("long ago"),
    { type: "system", subtype: "compact_boundary", uuid: "2", parentUuid: null, logicalParentUuid: "1" },
    user("the summary", { isCompactSummary: true }),
    user("taken back"),
    user("caveat", { isMeta: true, parentUuid: "3" }),
    user("<command-name>/fix</command-name>\n<command-args>it</command-args>"),
    assistant([{ type: "thinking", thinking: "hidden" }, call("a")]),
    assistant([call("b")]),
    result("a", "7"),
    result("b", "8"),
    assistant("fixed"),
    assistant("an aside", { isSidechain: true }),
  ]);
  fs.appendFileSync(path, '{"type":"user","mess');
  expect(await importAll(box)).toContain("1 damaged line left out, from line 14 on");
  await box.run(["exec", "resume", SESSION_ID, "next"]);
  const sent = box.request.body.input.map((item) => item.arguments ?? textOf(item.content ?? item.output ?? ""));
  const from = sent.indexOf("the summary");
  expect(sent.slice(from, from + 7)).toEqual([
    "the summary",
    "/fix it",
    '{"id":"a"}',
    "of a",
    '{"id":"b"}',
    "of b",
    "fixed",
  ]);
  expect(box.request.raw).not.toMatch(/long ago|taken back|an aside/);
  const client = await ServerClient.onStdio(box).greet();
  const { thread } = await client.request("thread/read", { threadId: SESSION_ID, includeTurns: true });
  expect(thread.turns.map(({ items }) => items[0].content[0].text)).toEqual(["early", "/fix it", "next"]);
});

test("only recent sessions are offered, and none that was deleted", async () => {
  const box = new Box();
  const [old] = [0, 1, 2].map((n) => writeSession(box, [user(`q${n}`), assistant("a")], SESSION_ID.replace(/.$/, n)));
  fs.utimesSync(old, 1, 1);
  expect((await preview(box)).entries).toHaveLength(2);
  expect((await preview(box, { maxSessions: 1 })).entries).toHaveLength(1);
  await importAll(box);
  fs.rmSync(join(box.codexHome, "sessions"), { recursive: true });
  expect((await preview(box)).entries).toEqual([]);
});

test("the server imports in Codex's shapes, and Codex lists and resumes the session", async () => {
  const box = new Box(QUIET);
  writeSetup(box);
  // Codex has made its index before the import, as it has for anyone who uses both.
  const codex = await codexServer(box);
  await codex.request("thread/list", {});
  const client = await ServerClient.onStdio(box).greet();
  const { items, results } = await importOverServer(client, box);
  expect(items.find(({ itemType }) => itemType === "MCP_SERVER_CONFIG").details.mcpServers).toEqual([
    { name: "files" },
    { name: "web" },
  ]);
  expect(client.all("externalAgentConfig/import/progress")).toHaveLength(items.length);
  expect(results.flatMap(({ failures }) => failures)).toEqual([]);
  expect(results.find(({ itemType }) => itemType === "SESSIONS").successes).toMatchObject([
    { target: SESSION_ID, title: "Listing" },
  ]);
  for (const server of [client, codex]) {
    expect((await server.request("thread/list", {})).data).toMatchObject([
      { id: SESSION_ID, preview: "list the files" },
    ]);
    const again = await server.request("externalAgentConfig/detect", { includeHome: true });
    // Codex would also copy Claude Code's own variables.
    expect(again.items.filter(({ itemType }) => itemType !== "CONFIG")).toEqual([]);
  }
  const { thread } = await codex.request("thread/resume", { threadId: SESSION_ID });
  expect(thread.turns[0].items.at(-1).text).toBe("There is one.");
});

test("a session that Codex has imported is not imported again", async () => {
  const box = new Box(QUIET);
  writeSession(box, [user("hello"), assistant("hi")]);
  expect((await preview(box)).entries).toHaveLength(1);
  await importOverServer(await codexServer(box), box);
  expect((await preview(box)).entries).toEqual([]);
});
