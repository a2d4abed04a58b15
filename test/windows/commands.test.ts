import { expect } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { until } from "../support/box.ts";
import { call, js, patch, patchText, say, sh, textOf } from "../support/model.ts";
import { WindowsBox, windowsPath, windowsTest } from "../support/wine.ts";

const FULL = { sandbox: "danger-full-access" };
const run = (cmd, more) => sh(cmd, { yield_time_ms: 30_000, ...more });
const cmd = (script, more) => run(script, { shell: "cmd", ...more });
const sessionIn = (body) => Number(JSON.stringify(body.input).match(/session ID (\d+)/)[1]);

windowsTest("a whole turn, with a patch and a command in PowerShell", async () => {
  const box = new WindowsBox();
  box.write("Notes é.txt", "one\r\ntwo\r\n");
  fs.utimesSync(box.write(join(box.codexHome, "tmp/scripts/left-long-ago.ps1"), ""), 1e9, 1e9);
  const edit = patch("*** Update File: notes É.TXT", "@@", "-two", "+日本", "*** Add File: src\\new.txt", "+new");
  const script = `Get-Content -Encoding UTF8 'Notes é.txt'; 'a\\\\b "c" ü'; "key=$env:TEST_KEY"; rg -c new src/new.txt; rg absent src/new.txt missing`;
  const { stdout } = await box.turn([[edit], [run(script)], [say("finished")]], FULL);
  expect(stdout).toBe("finished\n");
  expect([fs.readdirSync(box.workspace).sort(), box.read("Notes é.txt"), box.read("src/new.txt")]).toEqual([
    [".git", "Notes é.txt", "src"],
    "one\r\n日本\r\n",
    "new\n",
  ]);
  const output = box.outputs[1].replaceAll("\r", "");
  expect(output).toContain('Output:\none\n日本\na\\\\b "c" ü\nkey=\n1\nrg: missing');
  expect(output).toContain("exited with code 2\n");
  expect(box.request.body.tools.find(({ name }) => name === "exec_command").description).toContain("is PowerShell");
  expect(box.request.body.input.map(({ content = "" }) => textOf(content)).join()).toContain("<shell>pwsh</shell>");
  expect(fs.readdirSync(join(box.codexHome, "tmp/scripts"))).toEqual([]);
});

windowsTest("PowerShell takes a long script, shows its objects when it fails, and pipes a patch", async () => {
  const box = new WindowsBox();
  const piped = `'first'\n@'\n${patchText("*** Add File: piped.txt", "+it's é")}'@ | apply_patch`;
  const long = `('${"x".repeat(40_000)}').Length\n[pscustomobject]@{ Shown = 'anyway' }\nGet-Item absent`;
  await box.turn([[run(piped)], [run(long)]], FULL);
  expect(box.read("piped.txt")).toBe("it's é\n");
  expect(box.outputs[0]).toContain("exited with code 0\n");
  for (const part of ["exited with code 1\n", "40000", "anyway", "absent"]) expect(box.outputs[1]).toContain(part);
});

windowsTest("a status over 255 is no success, and Code Mode runs commands", async () => {
  const box = new WindowsBox({ config: "[features]\ncode_mode = true" });
  const script = 'const r = await tools.exec_command({ cmd: "exit 256", shell: "cmd" }); text(r.exit_code + r.output)';
  await box.turn([[js(script)]], FULL);
  expect(box.outputs[0]).toContain("255\nExit code 256 (0x100)");
});

windowsTest("a terminal takes input", async () => {
  const box = new WindowsBox();
  const type = (body) => [call("write_stdin", { session_id: sessionIn(body), chars: "Ada\n", yield_time_ms: 30_000 })];
  await box.turn([[cmd("set /p name=\necho %name%>name.txt", { tty: true, yield_time_ms: 2000 })], type], FULL);
  expect(box.read("name.txt")).toBe("Ada\r\n");
});

for (const ending of ["Ctrl+C", "the death of codEx"]) {
  windowsTest(`${ending} ends all that a command started`, async () => {
    const box = new WindowsBox();
    box.write("beat.cmd", "@echo off\r\n:again\r\necho x>>beats\r\ngoto again\r\n");
    const stop = async (body) => {
      await until(() => box.has("beats"));
      if (ending === "Ctrl+C") return [call("write_stdin", { session_id: sessionIn(body), chars: "\x03" })];
      codex.kill("SIGKILL");
      return [];
    };
    const { promise: never } = Promise.withResolvers();
    box.model.replies = [[cmd("start /b cmd /c beat.cmd\ncmd /c beat.cmd", { yield_time_ms: 250 })], stop, () => never];
    const codex = box.start(["exec", "-s", FULL.sandbox, "go"]);
    await until(() => box.has("beats"));
    await until(async () => {
      const before = box.read("beats");
      await Bun.sleep(1500);
      return box.read("beats") === before;
    });
    expect(codex.signalCode === null && codex.exitCode === null).toBe(ending === "Ctrl+C");
  });
}

windowsTest("rules and trust hold however a name is spelled", async () => {
  const box = new WindowsBox();
  const spelled = `\\\\?\\${windowsPath(box.workspace).toUpperCase()}\\`;
  box.configure({ config: `[projects.'${spelled}']\ntrust_level = "trusted"` });
  box.write(".codex/rules/a.rules", 'prefix_rule(["git", "push"], "forbidden")\r\nprefix_rule(["rg", "--files"])\r\n');
  box.write("seen.txt", "");
  await box.turn([[run("& 'C:\\Git\\GIT.exe' push")], [run("rg --files")], [run("rg --files $(ni made)")]]);
  expect(box.outputs[0]).toContain("rules forbid `git push`");
  expect(box.outputs[1]).toContain("seen.txt");
  expect(box.outputs[2]).toContain("the Windows sandbox is off");
  expect(box.has("made")).toBe(false);
});
