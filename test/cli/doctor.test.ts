import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { Box, EXECUTABLE } from "../support/box.ts";
import { httpError } from "../support/model.ts";

const examine = async (box, status) => JSON.parse((await box.run(["doctor", "--json"], { status })).stdout).checks;
const statuses = (checks) => Object.values(checks).map(({ status }) => status);

test("a healthy setup passes, after one request to the provider", async () => {
  const box = new Box();
  box.model.routes["/v1/models"] = { data: [] };
  box.write("a", "1");
  await box.run(["rewind", "snapshot"]);
  const { stdout } = await box.run(["doctor"]);
  expect(stdout.match(/^\S+ +\S+/gm).map((row) => row.replace(/ +/, " "))).toEqual(
    ["install", "config", "sign-in", "shell", "sandbox", "snapshots"].map((name) => `ok ${name}`),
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
  expect(statuses(checks)).toEqual(["fail", "ok", "fail", "ok", "fail", "fail"]);
  expect(checks.sandbox.summary).toContain("Install codEx again");
  expect(checks["sign-in"].summary).toContain("codex login");
  expect(checks.snapshots.summary).toContain("rewind verify");
  expect(JSON.stringify(checks)).not.toContain(box.env.TEST_KEY);
});

test("a config that cannot be read is named, and nothing runs without it", async () => {
  const box = new Box({ config: "sandbox_mode = 3" });
  const checks = await examine(box, 1);
  expect(statuses(checks)).toEqual(["ok", "fail", "skipped", "skipped", "skipped", "skipped"]);
  expect(checks.config.summary).toContain("sandbox_mode");
});
