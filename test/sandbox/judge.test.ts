import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { judgeCommand, judgeUnsandboxed, judgeWrites } from "../../src/sandbox/judge.ts";
import { fileAccess } from "../../src/sandbox/policy.ts";
import { parseRules } from "../../src/sandbox/rules/parse.ts";
import { Box, scratchFolder } from "../support/box.ts";

const granular = (sandbox_approval, rules) => ({ granular: { sandbox_approval, rules, mcp_elicitations: true } });
const POLICIES = ["on-request", "never", "untrusted", granular(true, false), granular(false, true)];
const RULES = `prefix_rule([["cat", "cd", "printf", "tool"]]); prefix_rule(["rm", "-f", "cache"])
prefix_rule(["cat", "secret"], "prompt"); prefix_rule(["cat", "key"], "forbidden", justification = "It is private.")`;

/** A writable `work` folder, beside a `bin` that is not. */
function scene(source = RULES) {
  const root = scratchFolder();
  const [work, bin] = [join(root, "work"), join(root, "bin")];
  for (const folder of [work, bin]) fs.mkdirSync(folder);
  for (const name of ["cat", "git", "python3", "sudo"]) fs.writeFileSync(join(bin, name), "", { mode: 0o755 });
  fs.writeFileSync(join(work, "cat"), "", { mode: 0o755 });
  const rules = { prefixes: [], hostExecutables: new Map() };
  parseRules(source, "x.rules", rules);
  const grants = [
    { path: "/", access: "read" },
    { path: work, access: "write" },
  ];
  const guard = (approvalPolicy, unrestricted = false) => ({
    approvalPolicy,
    rules,
    sandbox: { unrestricted, network: false, writableRoots: [work], grants, limits: [] },
  });
  const judge = (script, { policy = "on-request", unrestricted, path = `${bin}:/usr/bin:/bin`, ...more } = {}) =>
    judgeCommand(
      { script, cwd: work, usesDefaultShell: true, path: async () => path, escalate: false, ...more },
      guard(policy, unrestricted),
    );
  return { work, bin, guard, judge };
}

const brief = ({ kind, sandboxed }) => (kind === "refuse" ? kind : `${kind}-${sandboxed ? "in" : "out"}`);

test.each([
  ["ls", {}, "run-in run-in ask-in run-in run-in"],
  ["ls", { escalate: true }, "ask-out refuse ask-out ask-out refuse"],
  ["ls", { escalate: true, unrestricted: true }, "run-out run-out ask-out run-out run-out"],
  ["rm -r a -- -f", {}, "run-in run-in ask-in run-in run-in"],
  ["ls $(rm a --force)", {}, "ask-in refuse ask-in ask-in refuse"],
  ["/bin/rm -Rf a", { unrestricted: true }, "ask-out refuse ask-out ask-out refuse"],
  ["rm -f cache && ls", {}, "run-in run-in ask-in run-in run-in"],
  ["rm -f cache *", {}, "ask-in refuse ask-in ask-in refuse"],
  ["cd a && cat 'b c' HEAD~1 | cat", {}, "run-out run-out run-out run-out run-out"],
  ["cat secret", {}, "ask-in refuse ask-in refuse ask-in"],
  ["cat secret >copy", { escalate: true }, "ask-out refuse ask-out refuse refuse"],
  ["cat secret; cat key >copy", { unrestricted: true }, "refuse refuse refuse refuse refuse"],
])("%j with %j, under each policy", async (script, options, expected) => {
  const { judge } = scene();
  const verdicts = await Promise.all(POLICIES.map((policy) => judge(script, { ...options, policy })));
  expect(verdicts.map(brief).join(" ")).toBe(expected);
});

test("reasons carry the justifications", async () => {
  const { judge } = scene();
  expect((await judge("cat key")).reason).toContain("`cat key`: It is private.");
  expect((await judge("ls", { escalate: true, justification: "May I?" })).reason).toBe("May I?");
});

test.each([
  "",
  "cat a; ls",
  "cat a >b",
  "cat $a",
  "cat *",
  "cat ~",
  "cat a &",
  "A=1 cat",
  "cat \\ #; ls",
  "sh -c cat",
  "printf -v PATH .; cat",
])("an allow rule leaves %j in the sandbox", async (script) => {
  expect(brief(await scene().judge(script))).toBe("run-in");
});

test("an allow rule is not lent to a program that a command could have written", async () => {
  const { work, bin, judge } = scene();
  fs.symlinkSync(join(work, "cat"), join(bin, "tool"));
  fs.symlinkSync(bin, join(work, "link"));
  expect(brief(await judge(`${bin}/cat`, { path: work }))).toBe("run-out");
  expect(brief(await judge("cat", { path: `${bin}:${work}` }))).toBe("run-out");
  for (const script of ["./cat", `${work}/cat`, "tool", "link/cat", `${bin}/../work/cat`, "/proc/self/cwd/cat"]) {
    expect(brief(await judge(script)), script).toBe("run-in");
  }
  for (const path of [`${work}:${bin}`, `${work}/later:${bin}`, `:${bin}`, `.:${bin}`]) {
    expect(brief(await judge("cat", { path })), path).toBe("run-in");
  }
  expect(brief(await judge(`cd ${work} && ./cat`, { cwd: bin }))).toBe("run-in");
  expect(brief(await judge("cat", { usesDefaultShell: false }))).toBe("run-in");
});

test("host_executable narrows what is allowed, and not what is forbidden", async () => {
  const { bin, judge } = scene(`${RULES}\nhost_executable("cat", ["/bin/cat"])`);
  const verdicts = await Promise.all(["/bin/cat", `${bin}/cat`, `${bin}/cat key`].map((script) => judge(script)));
  expect(verdicts.map(brief)).toEqual(["run-out", "run-in", "refuse"]);
});

test.each([
  ["git pull -q | cat", ["git", "pull"], ["git", "pull"]],
  ["git pull -q", undefined, ["git", "pull", "-q"]],
  ["git pull", ["git"], ["git", "pull"]],
  ["git pull", ["ls"], ["git", "pull"]],
  ["git pull", [], ["git", "pull"]],
  ["python3 -m pytest a", ["python3", "-m"], ["python3", "-m", "pytest", "a"]],
  ["python3", ["python3"], undefined],
  ["sudo -u root ls", ["sudo", "-u", "root"], undefined],
  ["git pull && ls", ["git", "pull"], undefined],
  ["git pull >log", ["git", "pull"], undefined],
  ["./cat a", ["./cat"], undefined],
  ["cat secret", ["cat", "secret"], undefined],
  ["rm -rf a", ["rm", "-rf"], undefined],
])("for %j and the suggestion %j, offers %j", async (script, prefixRule, offered) => {
  const { kind, prefix } = await scene().judge(script, { escalate: true, prefixRule });
  expect({ kind, prefix }).toEqual({ kind: "ask", prefix: offered });
});

test("writes and a sandbox that cannot start, under each policy", () => {
  const { work, bin, guard } = scene();
  const row = (judge) => POLICIES.map((policy) => brief(judge(guard(policy)))).join(" ");
  const access = ({ sandbox }) => fileAccess(sandbox, new Box().host);
  expect(row((each) => judgeWrites([join(work, "a")], each, access(each)))).toBe("run-in run-in ask-in run-in run-in");
  for (const path of [join(bin, "a"), join(work, ".git/config")]) {
    expect(row((each) => judgeWrites([join(work, "a"), path], each, access(each)))).toBe(
      "ask-out refuse ask-out ask-out refuse",
    );
    expect(judgeWrites([path], guard("never"), access(guard("never"))).reason).toContain(path);
  }
  expect(row((each) => judgeUnsandboxed("No bwrap.", each))).toBe("ask-out refuse ask-out ask-out refuse");
});

test("the parser loads only when the answer may depend on it", () => {
  const program = `import { visibleCommands } from "./src/sandbox/rules/visible.ts";
    for (const script of ["npm run format >log 2>&1; echo $?", "rm -f a", "rm -f *"]) {
      await visibleCommands(script, ["rm"]);
      console.log(Object.keys(require.cache).some((path) => path.includes("tree-sitter")));
    }`;
  const { stdout } = Bun.spawnSync([process.execPath, "-e", program], { cwd: join(import.meta.dir, "../..") });
  expect(stdout.toString()).toBe("false\nfalse\ntrue\n");
});
