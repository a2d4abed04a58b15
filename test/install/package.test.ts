import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { writeArchive } from "../../src/build/package.ts";
import { readArchive } from "../../src/install/archive.ts";
import { Box, EXECUTABLE, PACKAGE } from "../support/box.ts";
import { js, sh } from "../support/model.ts";

test("an archive holds no trace of when or by whom it was made, and reads back", () => {
  const box = new Box();
  const files = [
    { name: "bin/codex", data: Buffer.from("program"), isProgram: true },
    { name: "notes", data: Buffer.from("text"), isProgram: false },
  ];
  writeArchive(box.path("codex.tar.gz"), files);
  const listing = Bun.spawnSync(["sh", "-c", "sha256sum -c *.sha256 && tar --utc -tvzf *.gz"], { cwd: box.workspace });
  expect(listing.stdout.toString().replace(/ +/g, " ").split("\n")).toEqual([
    "codex.tar.gz: OK",
    "-rwxr-xr-x 0/0 7 1970-01-01 00:00 bin/codex",
    "-rw-r--r-- 0/0 4 1970-01-01 00:00 notes",
    "",
  ]);
  const archive = box.read("codex.tar.gz", null);
  expect(archive.readUInt32LE(4)).toBe(0);
  expect(readArchive(archive).map((file) => ({ ...file, data: Buffer.from(file.data) }))).toEqual(files);
});

test("the package carries the licences of its libraries and its runtime", () => {
  const license = (name) => fs.readFileSync(join(PACKAGE, "codex-resources/licenses", name), "utf8");
  expect(license("libraries")).toContain(
    fs.readFileSync(join(import.meta.dir, "../../node_modules/ofetch/LICENSE"), "utf8"),
  );
  expect(license("bun")).toContain("JavaScriptCore");
});

test("its helpers start for a user whom /etc/passwd does not know, as in a container", async () => {
  const box = new Box({ model: "test-model", config: "features.code_mode = true" });
  box.executable = join(PACKAGE, "codex-resources/bwrap");
  box.model.replies = [[sh("echo on a terminal", { tty: true }), js("text('script ' + 6 * 7)")]];
  await box.run(["--unshare-user", "--uid", "54321", "--dev-bind", "/", "/", EXECUTABLE, "exec", "go"]);
  expect(box.outputs).toEqual([expect.stringContaining("\non a terminal"), expect.stringContaining("script 42")]);
});
