import { expect } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { VERSION } from "../../src/host/identity.ts";
import { until } from "../support/box.ts";
import { archiveOf, contentsOf, Releases, releaseFolder } from "../support/releases.ts";
import { WINDOWS_PACKAGE, WindowsBox, windowsTest } from "../support/wine.ts";

const TARGET = "x86_64-pc-windows-msvc";

windowsTest("codex.exe swaps itself once it has ended, and not while another copy runs", async () => {
  const box = new WindowsBox();
  const folder = releaseFolder(box, VERSION, TARGET);
  fs.cpSync(WINDOWS_PACKAGE, folder, { recursive: true });
  box.executable = join(folder, "bin/codex.exe");
  const before = contentsOf(folder);
  // Bytes after its end change the file and leave the program as it is.
  const program = Buffer.concat([fs.readFileSync(box.executable), Buffer.from("fixed")]);
  const manifest = box.read(join(folder, "codex-package.json"));
  const files = { "codex-package.json": manifest, "bin/codex.exe": program, "codex-path/rg.exe": "new", added: "new" };
  new Releases(box, TARGET).publish(archiveOf(files), { version: VERSION });

  const other = box.start(["apply-patch"], { stdin: "pipe" });
  await other.stderr.getReader().read();
  await box.run(["update"]);
  await until(() => box.has(`${folder}.failed`));
  expect(contentsOf(folder)).toEqual(before);
  other.stdin.end();
  await other.exited;

  const { stdout, stderr } = await box.run(["update"]);
  expect(stdout).toContain(`codEx ${VERSION} (codEx fork`);
  expect(stderr).toMatch(/last update failed: .*codex\.exe is in use/);
  await until(() => fs.readdirSync(dirname(folder)).length === 1);
  expect(contentsOf(folder)).toEqual({
    ...Object.fromEntries(Object.entries(files).map(([name, data]) => [join(name), Bun.hash(data)])),
    "codex-archive.sha256": expect.anything(),
  });
  expect((await box.run(["update"])).stdout).toContain("up to date");
});
