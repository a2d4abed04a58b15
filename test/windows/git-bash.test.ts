// Under Wine, MSYS2's bash stands in for Git's. It cannot fork there, so those scripts use only its built-ins.
import { expect } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { isFile } from "../../src/host/windows/programs.ts";
import { findGitBash } from "../../src/shell/windows/discovery.ts";
import { patch, patchText, sh } from "../support/model.ts";
import {
  IS_WINE,
  nativeTest,
  WINDOWS_PACKAGE,
  WINE_RIG,
  WindowsBox,
  windowsPath,
  windowsTest,
  wineTest,
} from "../support/wine.ts";

const FULL = { sandbox: "danger-full-access" };
const GIT_BASH = '[windows]\nagent_shell = "git-bash"';
const run = (cmd) => sh(cmd, { login: !IS_WINE, yield_time_ms: 30_000 });
const installed = () => findGitBash({ env: process.env, isFile, writableRoots: [] });

/** Returns the path of bash. */
function plantGit(box) {
  if (!IS_WINE) return installed().path;
  const root = join(box.root, "Git for me");
  for (const name of ["bash.exe", "sh.exe", "msys-2.0.dll"])
    fs.cpSync(join(WINE_RIG, "msys64/usr/bin", name), join(root, "usr/bin", name));
  fs.mkdirSync(join(root, "tmp"));
  box.write(
    join(root, "etc/fstab"),
    "none / cygdrive binary,posix=0,noacl,user 0 0\nnone /tmp usertemp binary,posix=0,noacl 0 0\n",
  );
  for (const name of ["cmd/git.exe", "mingw64/bin/git.exe"]) box.write(join(root, name), "");
  box.env.WINEPATH = windowsPath(join(root, "mingw64/bin"));
  return join(root, "usr/bin/bash.exe");
}

nativeTest("this machine's Git Bash is found", () => {
  console.log("Git Bash:", installed());
  if (process.env.CODEX_REQUIRE_GIT_BASH === "1") expect(installed()).toBeDefined();
});

wineTest("without Git Bash, the thread does not start", async () => {
  const box = new WindowsBox({ config: GIT_BASH });
  const { stderr } = await box.turn([], { status: 1 });
  expect(stderr).toContain("windows.agent_shell is set to git-bash, but Git Bash could not be found");
  expect(box.model.requests).toEqual([]);
});

windowsTest("Git Bash gets the exact script, and agrees with the file tools on paths", async () => {
  const box = new WindowsBox({ config: GIT_BASH });
  plantGit(box);
  const text = `a\\\\b "c" 'd' * é\n`.repeat(4000);
  const temporary = `/tmp/codex-${crypto.randomUUID()}`;
  const script = `IFS= read -rd '' text <<'END'\n${text}END\nprintf %s "$text" >out; read -r line <${temporary}; echo "[$line]"; exit 3`;
  const shim = `exec apply_patch '${patchText("*** Add File: shim.txt", "+through the shim")}'`;
  const replies = [
    [patch(`*** Add File: ${temporary}`, "+shared")],
    [run(script)],
    [patch(`*** Delete File: ${temporary}`)],
  ];
  await box.turn([...replies, [run(shim)]], FULL);
  expect(box.outputs[1]).toContain("exited with code 3\n");
  expect(box.outputs[1]).toContain("[shared]");
  expect(box.read("out")).toBe(text);
  expect(box.outputs[3]).toContain("Success");
  expect(box.read("shim.txt")).toBe("through the shim\n");
  expect(box.request.body.tools.find(({ name }) => name === "exec_command").description).toContain("is Git Bash");
});

windowsTest("the launcher starts codEx with Git Bash, or says what is missing", async () => {
  const box = new WindowsBox();
  box.executable = plantGit(box);
  const launcher = windowsPath(join(WINDOWS_PACKAGE, "codex-gitbash.sh"));
  if (IS_WINE) expect((await box.run([launcher], { status: 127 })).stderr).toContain("this is not Git Bash");
  box.env.MSYSTEM = "MINGW64";
  fs.copyFileSync(join(WINDOWS_PACKAGE, "codex-gitbash.sh"), box.path("alone.sh"));
  expect((await box.run(["alone.sh"], { status: 127 })).stderr).toContain("CODEX_GITBASH_EXE");
  await box.run([launcher, "exec", 'two  "words"']);
  expect(box.request.raw).toContain(JSON.stringify('two  "words"'));
  expect(box.request.raw).toContain("<shell>bash</shell>");
});
