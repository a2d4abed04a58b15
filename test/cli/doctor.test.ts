import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Box, EXECUTABLE, PACKAGE } from "../support/box.ts";
import { httpError } from "../support/model.ts";
import { installBuild } from "../support/releases.ts";

const examine = async (box, status) => JSON.parse((await box.run(["doctor", "--json"], { status })).stdout).checks;
const statuses = (checks) => Object.values(checks).map(({ status }) => status);

test("a healthy setup passes, after one request to the provider", async () => {
  const box = new Box();
  box.model.routes["/v1/models"] = { data: [] };
  box.write("a", "1");
  await box.run(["rewind", "snapshot"]);
  const { stdout } = await box.run(["doctor"]);
  expect(stdout.match(/^\S+ +\S+/gm).map((row) => row.replace(/ +/, " "))).toEqual(
    ["install", "config", "settings", "sign-in", "shell", "sandbox", "snapshots"].map((name) => `ok ${name}`),
  );
  expect([box.model.otherRequests.map(({ path }) => path), box.model.requests]).toEqual([["/v1/models"], []]);
});

test("each fault is reported with its remedy, and no key is shown", async () => {
  const box = new Box();
  box.write("a", "1");
  await box.run(["rewind", "snapshot"]);
  for (const path of new Bun.Glob("snapshots/*/objects/**").scanSync({ cwd: box.codexHome, absolute: true })) {
    rmSync(path);
    box.write(path, "damaged");
  }
  box.model.routes["/v1/models"] = httpError(401, { message: `Bad key ${box.env.TEST_KEY}` });
  box.executable = box.write("../alone/bin/codex", readFileSync(EXECUTABLE), 0o755);

  const checks = await examine(box, 1);
  expect(statuses(checks)).toEqual(["fail", "ok", "ok", "fail", "ok", "fail", "fail"]);
  expect(checks.sandbox.summary).toContain("Install codEx again");
  expect(checks["sign-in"].summary).toContain("codex login");
  expect(checks.snapshots.summary).toContain("rewind verify");
  expect(JSON.stringify(checks)).not.toContain(box.env.TEST_KEY);
});

test("a config that cannot be read is named, and nothing runs without it", async () => {
  const box = new Box({ config: "sandbox_mode = 3" });
  const checks = await examine(box, 1);
  expect(statuses(checks)).toEqual(["ok", "fail", "skipped", "skipped", "skipped", "skipped", "skipped"]);
  expect(checks.config.summary).toContain("sandbox_mode");
});

test("the trial snapshot leaves nothing behind, whatever the person's Git ignores", async () => {
  const box = new Box();
  box.model.routes["/v1/models"] = { data: [] };
  box.write(join(box.home, ".config/git/ignore"), "*\n");
  expect((await examine(box, 0)).snapshots.status).toBe("ok");
  expect(readdirSync(box.root, { recursive: true }).filter((path) => /doctor|snapshots/.test(path))).toEqual([]);
});

test("a program that lacks the snapshot worker fails", async () => {
  const box = new Box();
  installBuild(box);
  const program = readFileSync(box.executable, "latin1").replaceAll(
    "root/rewind/snapshot-thread.",
    "root/rewind/snapshot-absent.",
  );
  box.write(box.executable, Buffer.from(program, "latin1"));
  const { snapshots } = await examine(box, 1);
  expect(snapshots).toEqual({
    status: "fail",
    summary: expect.stringMatching(/trial snapshot failed.*snapshot-thread/s),
  });
  expect(readdirSync(box.codexHome).filter((name) => name.startsWith("doctor"))).toEqual([]);
});

test("a place for snapshots that cannot be written fails", async () => {
  const box = new Box();
  const stores = join(box.write(join(box.codexHome, "snapshots/other"), ""), "..");
  box.executable = join(PACKAGE, "codex-resources/bwrap");
  const readOnly = ["--dev-bind", "/", "/", "--ro-bind", stores, stores];
  const { stdout } = await box.run([...readOnly, EXECUTABLE, "doctor"], { status: 1 });
  expect(stdout).toMatch(/fail +snapshots .*read-only/i);
});

test("--network-only checks the config and the provider, and nothing else", async () => {
  const box = new Box();
  const { stdout } = await box.run(["doctor", "--network-only", "--json"]);
  expect(Object.keys(JSON.parse(stdout).checks)).toEqual(["config", "sign-in"]);
  expect(box.model.requestsTo("/v1/models")).toHaveLength(1);
});
