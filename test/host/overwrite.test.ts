import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { asUser } from "../support/as-user.ts";
import { Box } from "../support/box.ts";
import { patch } from "../support/model.ts";

const UPDATE = ["*** Update File: dir/file", "-old", "+new and longer"];

test.each([
  ["a mount point", "", (box) => ["--bind", box.path("../outer"), box.path("dir/file")]],
  [
    "a mount point on a read-only file system",
    "",
    (box) => ["--ro-bind", box.path("dir"), box.path("dir"), "--bind", box.path("../outer"), box.path("dir/file")],
  ],
  ["a file in a read-only folder", "chmod 555 dir", () => []],
])("a patch, a restore and an undo reach %s", async (_, setup, mounts) => {
  const box = new Box();
  for (const path of ["dir/file", "../outer"]) box.write(path, "old\n");
  box.model.replies = [[patch(...UPDATE)]];
  const { lines, stderr } = await asUser(
    box,
    `${setup}
     for command in "exec -s workspace-write go" "rewind restore 1 -y" "rewind undo -y"; do
       codex $command >/dev/null; echo $? $(cat dir/file) $(ls -A dir)
     done; chmod 755 dir`,
    mounts(box),
  );
  expect(lines, stderr).toEqual(["0 new and longer file", "0 old file", "0 new and longer file"]);
});

test("a patch that fails takes back what it wrote in place", async () => {
  const box = new Box();
  const mounts = ["dir/file", "other"].flatMap((path) => ["--bind", box.write(path, "old\n"), box.path(path)]);
  box.model.replies = [[patch(...UPDATE, "*** Delete File: other")]];
  await asUser(box, "codex exec -s workspace-write go", mounts);
  expect(box.outputs[0]).toMatch(/EBUSY.*No file was changed/);
  expect([box.read("dir/file"), readdirSync(box.path("dir"))]).toEqual(["old\n", ["file"]]);
});

test("config.toml and auth.json can be mount points, as in a container", async () => {
  const box = new Box();
  const files = [`${box.codexHome}/config.toml`, box.write(`${box.codexHome}/auth.json`, "")];
  const { lines, stderr } = await asUser(
    box,
    `codex mcp add kit -- true >/dev/null; grep -c mcp_servers.kit ~/.codex/config.toml
     echo sk-mounted | codex login --with-api-key; grep -c sk-mounted ~/.codex/auth.json
     codex logout; echo $?; grep -rl sk-mounted ~/.codex; codex login status; echo $?`,
    files.flatMap((path) => ["--bind", path, path]),
  );
  expect(lines, stderr).toEqual(["1", "1", "0", "1"]);
});
