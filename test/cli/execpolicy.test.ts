import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";

test("execpolicy check prints every match and the strictest decision", async () => {
  const box = new Box();
  box.write("a.rules", 'prefix_rule(["git", ["push", "pull"]], "prompt", justification = "why")');
  box.write("b.rules", 'prefix_rule(["git"])');
  const check = async (...args) =>
    (await box.run(["execpolicy", "check", "-r", "a.rules", "-r", "b.rules", ...args])).stdout;
  const push = '{"prefixRuleMatch":{"matchedPrefix":["git","push"],"decision":"prompt","justification":"why"}}';
  const git = '{"prefixRuleMatch":{"matchedPrefix":["git"],"decision":"allow"}}';
  expect(await check("git", "push", "-f")).toBe(`{"matchedRules":[${push},${git}],"decision":"prompt"}\n`);
  expect(await check("--pretty", "/bin/git")).toBe('{\n  "matchedRules": []\n}\n');
  expect(JSON.parse(await check("--resolve-host-executables", "/bin/git")).matchedRules).toEqual([
    { prefixRuleMatch: { matchedPrefix: ["git"], decision: "allow", resolvedProgram: "/bin/git" } },
  ]);
});

test("execpolicy check names what is wrong", async () => {
  const box = new Box();
  box.write("a.rules", "\nprefix_rule(missing)");
  const failure = async (status, ...args) => (await box.run(["execpolicy", "check", ...args], { status })).stderr;
  expect(await failure(1, "-r", "a.rules", "ls")).toContain("a.rules:2: missing is not defined");
  expect(await failure(1, "-r", "absent.rules", "ls")).toContain("absent.rules: there is no such file");
  expect(await failure(2, "ls")).toContain("--rules is missing");
});
