import { expect, test } from "bun:test";
import { describeHost } from "../../src/host/host.ts";
import { caseless } from "../../src/host/windows/environment.ts";
import { applyPolicy } from "../../src/shell/environment.ts";
import { findGitBash, findWindowsShell, shellNamed } from "../../src/shell/windows/discovery.ts";
import { commandLine } from "../../src/shell/windows/scripts.ts";

const machine = (files, env = {}) => ({
  env: caseless(env),
  isFile: (path) => files.some((file) => file.toLowerCase() === path.toLowerCase()),
  writableRoots: ["C:\\work"],
});
const git = (root) =>
  ["cmd\\git.exe", "bin\\bash.exe", "usr\\bin\\bash.exe", "mingw64\\bin\\git.exe"].map((file) => `${root}\\${file}`);

test("the places for Git Bash are tried in order", () => {
  const env = {
    Path: '.;C:\\Windows\\System32;"D:\\My Git\\mingw64\\bin"',
    LOCALAPPDATA: "C:\\Local",
    ProgramW6432: "E:\\64",
    PROGRAMFILES: "E:\\Own",
    "ProgramFiles(x86)": "E:\\86",
  };
  const parents = [
    "C:\\Local\\Programs",
    "E:\\64",
    "E:\\Own",
    "E:\\86",
    "C:\\Program Files",
    "C:\\Program Files (x86)",
  ];
  const roots = ["D:\\My Git", ...parents.map((parent) => `${parent}\\Git`)];
  const found = roots.map((_, index) => findGitBash(machine(roots.slice(index).flatMap(git), env)).path);
  expect(found).toEqual(roots.map((root) => `${root}\\bin\\bash.exe`));
});

test.each([
  ["WSL's bash", ["C:\\Windows\\System32\\bash.exe", "C:\\Windows\\System32\\git.exe"], "C:\\Windows\\System32"],
  ["a bash without git", ["C:\\Program Files\\Git\\bin\\bash.exe"], ""],
  ["a Git in the workspace", git("C:\\work\\git"), "c:/WORK/git/cmd"],
  ["a Git in the current folder", git("git"), "git\\cmd"],
])("%s is not Git Bash", (_, files, PATH) => {
  expect(() => findWindowsShell("git-bash", machine(files, { PATH }))).toThrow("Git Bash could not be found");
});

test("the default is PowerShell 7, else Windows PowerShell", () => {
  const files = ["C:\\work\\bin\\pwsh.exe", "C:\\workshop\\pwsh.exe", "C:\\Program Files\\PowerShell\\7\\pwsh.exe"];
  const find = (present) =>
    findWindowsShell("power-shell", machine(present, { PATH: "C:\\work\\bin;C:\\workshop" })).path;
  expect([find(files), find([files[0], files[2]]), find([files[0]])]).toEqual([
    files[1],
    files[2],
    "C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe",
  ]);
});

test("a shell that the model names", () => {
  const here = machine([...git("C:\\Program Files\\Git"), "D:\\PWSH.exe"]);
  expect(shellNamed("/bin/bash", here).path).toBe("C:\\Program Files\\Git\\bin\\bash.exe");
  expect(shellNamed("D:\\PWSH.exe", here).flavour).toBe("powershell");
  for (const name of ["zsh", "pwsh", "constructor"]) expect(() => shellNamed(name, here)).toThrow("There is no shell");
});

test("words survive a command line", () => {
  expect(commandLine(["C:\\a.exe", "", "b c\\", 'd\\"e', "it's"])).toBe(
    String.raw`C:\a.exe "" "b c\\" "d\\\"e" "it's"`,
  );
});

test("variables have no case, and a command always gets what Windows needs", () => {
  const env = {
    Path: "C:\\old",
    HOME: "/c/msys",
    userprofile: "/me",
    SYSTEMROOT: "D:\\Win",
    my_key: "secret",
    Kept: "1",
  };
  const host = describeHost({ platform: "win32", env, cwd: "/", executable: "/pkg/bin/codex.exe" });
  expect([host.home, host.env.MY_KEY, host.systemConfigDir]).toEqual([
    "/me",
    "secret",
    "C:\\ProgramData\\OpenAI\\Codex",
  ]);
  const policy = {
    inherit: "all",
    exclude: ["home", "user*", "system*"],
    set: { path: "C:\\new" },
    include_only: [],
    filters: {},
    ignore_default_excludes: true,
  };
  const { PATH, ...rest } = applyPolicy(host.env, { shell_environment_policy: policy }, ["MY_KEY"], host);
  expect(PATH).toMatch(/^C:\\new;[^;]*codex-path$/);
  expect(rest).toEqual({ Kept: "1", SystemRoot: "D:\\Win", PATHEXT: ".COM;.EXE;.BAT;.CMD" });
});
