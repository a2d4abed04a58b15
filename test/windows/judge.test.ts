import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { judgeCommand } from "../../src/sandbox/judge.ts";
import { parseRules } from "../../src/sandbox/rules/parse.ts";
import { windowsDialect } from "../../src/sandbox/windows/dialect.ts";
import { scratchFolder } from "../support/box.ts";
import { holds, textWith } from "../support/property.ts";

const RULES = 'prefix_rule([["git", "npm", "sc", "tool"]]); prefix_rule(["git", "push"], "forbidden")';

/** `work` is writable, and comes between the other two folders on PATH. */
async function judge(script, flavour = "powershell") {
  const root = scratchFolder();
  const [bin, work, late] = ["bin", "work", "late"].map((name) => join(root, name));
  for (const folder of [bin, work, late]) fs.mkdirSync(folder);
  for (const file of ["bin/git.exe", "bin/npm.cmd", "bin/sc.exe", "late/tool.exe"])
    fs.writeFileSync(join(root, file), "");
  const rules = { prefixes: [], hostExecutables: new Map() };
  parseRules(RULES, "x.rules", rules);
  const path = async () => [bin, work, late].join(";");
  const { kind, sandboxed } = await judgeCommand(
    { script, flavour, cwd: work, usesDefaultShell: true, path, escalate: false },
    { approvalPolicy: "on-request", rules, sandbox: { writableRoots: [work], grants: [], limits: [] } },
  );
  return kind === "run" ? (sandboxed ? "sandboxed" : "allowed") : kind;
}

test.each(["git status", "git log -1 src\\a.ts; npm test\r\ngit commit -m 'a, b' && git diff \"x y\""])(
  "a rule allows the PowerShell %j",
  async (script) => expect(await judge(script)).toBe("allowed"),
);

test.each([
  // Each of these is one plain command to bash.
  "git log \\; calc",
  "git log \\\ncalc",
  'git log "a\\"; calc; \\""',
  "git log 'a\u2019; calc; \u2018b'",
  "git log a\u2028calc",
  "npm test 'a&calc'",
  "npm test %COMSPEC%",
  "git log --% a",
  "git log @rest",
  "git log a,b",
  "'git' log",
  "sc query x",
  // And these are not.
  "git log (calc)",
  "git log $(calc)",
  "git log\rcalc",
  "git log `\n; calc",
  "git log > x",
  "git log & calc",
  "git log 'a''b'",
  ".\\git log",
  "tool",
  "",
])("no rule allows the PowerShell %j", async (script) => {
  expect(await judge(script)).toBe("sandboxed");
});

test("under Git Bash and cmd", async () => {
  const scripts = ["git status", "npm test", "tool", "./git status", "git log $(calc)"];
  const verdicts = await Promise.all(scripts.map((script) => judge(script, "git-bash")));
  expect(verdicts).toEqual(["allowed", ...Array(4).fill("sandboxed")]);
  expect(await judge("git status", "cmd")).toBe("sandboxed");
});

test.each([
  ["powershell", "GIT.exe push 2>&1 | Out-Null"],
  ["powershell", "& 'C:\\Program Files\\Git\\cmd\\git.exe' 'push'"],
  ["powershell", "git >log `\r\n  pu`sh"],
  ["powershell", "# it's time\nif ($ok) { $out=git push }"],
  ["powershell", 'echo "done: $(git push)"'],
  ["powershell", "foreach ($line in git push) {}"],
  ["powershell", "iex \u2018git push\u2019"],
  ["powershell", "Start-Process -Wait git -ArgumentList push,origin"],
  ["powershell", 'cmd /c "cd x & git push"'],
  ["powershell", "bash.exe -c 'env git push'"],
  ["powershell", `pwsh -enc ${Buffer.from("git push", "utf16le").toString("base64")}`],
  ["git-bash", "/c/Git/cmd/Git.EXE push >log"],
  ["git-bash", "powershell.exe -NoProfile -Command 'git push'"],
  ["git-bash", "cmd //c git push"],
  ["cmd", "if exist x @g^it push"],
])("a rule forbids, in %s, %j", async (flavour, script) => {
  expect(await judge(script, flavour)).toBe("refuse");
});

test.each([
  ["Remove-Item -Recurse -Force x", "ask"],
  ["ls | % { RI $_ -fo }", "ask"],
  ["rm -rf x", "ask"],
  ["cmd /c rd /s/q x", "ask"],
  ["rm -Filter *.tmp -Path x", "sandboxed"],
  ["ls -Force; echo 'git push' # git push", "sandboxed"],
])("the PowerShell %j is %s", async (script, verdict) => {
  expect(await judge(script)).toBe(verdict);
});

const { plainCommands, visibleCommands } = windowsDialect("powershell");

test("quotes start afresh inside a substitution", async () => {
  expect(await judge('echo "a $(iex "git push")"')).toBe("refuse");
});

test("the loose reading of PowerShell finds each command that the strict one does, with the same words", async () => {
  const pieces = [..."ab  '\"#,@=\\:;|\n-~+", " && ", "\r\n", "git ", " 'a b' ", ' "a,#" ', " in "];
  const script = textWith(pieces, { maxLength: 6 })
    .map((text) => `git ${text}`)
    .filter(plainCommands);
  const property = fc.asyncProperty(script, async (text) => {
    const seen = (await visibleCommands(text, ["git"])).map((words) => words.slice(1));
    for (const words of plainCommands(text)) expect(seen).toContainEqual(words.slice(1));
  });
  await holds(property, 300);
});

test("however PowerShell wraps a command, it is seen", async () => {
  const single = (text) => `'${text.replaceAll("'", "''")}'`;
  const wrappers = [
    ...["$a = ", "echo 'a;b'; ", "echo a && ", "<# note #> ", "# it's\n"].map((head) => (s) => `& { ${head}${s} }`),
    (s) => `${s} | Out-Null`,
    (s) => `${s} 2>&1`,
    (s) => `if ($true) { ${s} }`,
    (s) => `1 | ForEach-Object { ${s} }`,
    (s) => `echo $(${s})`,
    (s) => `echo "a $(${s})"`,
    (s) => `iex ${single(s)}`,
    (s) => `iex "${s.replace(/["`$]/g, "`$&")}"`,
    (s) => `pwsh -NoProfile -Command ${single(s)}`,
    (s) => `powershell -enc ${Buffer.from(s, "utf16le").toBase64()}`,
  ];
  const script = fc
    .tuple(
      fc.constantFrom("git push", "& 'GIT.exe' \"push\"", "gi`t push", "cmd /c git push"),
      fc.array(fc.constantFrom(...wrappers), { maxLength: 4 }),
    )
    .map(([command, chosen]) => chosen.reduce((inner, wrap) => wrap(inner), command));
  const property = fc.asyncProperty(script, async (text) =>
    (await visibleCommands(text, ["git"])).some(([program, verb]) => program === "git" && verb === "push"),
  );
  await holds(property, 300);
});
