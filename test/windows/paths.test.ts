import { expect, test } from "bun:test";
import { nativePath, windowsPathKey } from "../../src/host/windows/paths.ts";
import { patchInPowerShell } from "../../src/patch/shell-form.ts";

const POWERSHELL = { cwd: "D:\\work", known: ["\\\\nas\\code\\lib"] };
const BASH = { ...POWERSHELL, msys: { root: "C:\\Git", temp: "C:\\Temp" } };

test.each([
  ["src/../a.txt", "src/../a.txt", "src/../a.txt"],
  ["/c/x y/z", "C:\\x y\\z", "C:\\x y\\z"],
  ["c:/x", "c:\\x", "c:\\x"],
  ["\\\\?\\C:\\x", "C:\\x", "C:\\x"],
  ["/tmp/x", "D:\\tmp\\x", "C:\\Temp\\x"],
  ["/tmpfile", "D:\\tmpfile", "C:\\Git\\tmpfile"],
  ["/bin/x", "D:\\bin\\x", "C:\\Git\\usr\\bin\\x"],
  ["//NAS/code/x", "\\\\NAS\\code\\x", "\\\\NAS\\code\\x"],
  ["\\\\?\\UNC\\nas\\code\\x", "\\\\nas\\code\\x", "\\\\nas\\code\\x"],
])("%s, to PowerShell and to Git Bash", (given, ...expected) => {
  expect([nativePath(given, POWERSHELL), nativePath(given, BASH)]).toEqual(expected);
});

test.each([
  "C:x",
  "a/NUL.txt",
  "a:stream",
  ".git./x",
  "a /b",
  "a*",
  "\\\\other\\share\\x",
  "\\\\.\\pipe\\x",
  "\\\\?\\GLOBALROOT\\x",
])("%s is refused", (given) => expect(() => nativePath(given, BASH)).toThrow(given));

test("the spellings of a path have one key, and other paths another", () => {
  const spellings = ["C:\\Été\\k", "c:/éTÉ/K/", "\\\\?\\C:\\été\\k", "/c/Été/k"];
  expect(new Set(spellings.map(windowsPathKey))).toEqual(new Set(["c:\\été\\k"]));
  expect(["C:\\", "C:\\\u212a", "C:\\İ"].map(windowsPathKey)).toEqual(["c:\\", "c:\\\u212a", "c:\\İ"]);
});

test.each([
  ["@'\r\nit's $a\r\n'@ | apply_patch", "it's $a"],
  ["apply_patch @'\nit's\n'@\n", "it's"],
  ["apply_patch 'it''s a\\b'", "it's a\\b"],
  ["apply_patch <<'EOF'\nit's\nEOF", "it's"],
  ["@'\na\n'@ | tee x; @'\nb\n'@ | apply_patch", undefined],
  ['apply_patch "a`nb"', undefined],
])("the patch in the PowerShell %j", (script, patch) => {
  expect(patchInPowerShell(script)?.patch).toBe(patch);
});
