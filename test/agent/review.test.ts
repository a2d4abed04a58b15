import { expect, test } from "bun:test";
import { renderVerdict } from "../../src/agent/review/verdict.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { httpError, say, sh } from "../support/model.ts";

const code_location = { absolute_file_path: "/a.py", line_range: { start: 3, end: 4 } };
const finding = { title: "Off by one", body: "One.\nTwo.", priority: 1, code_location };
const verdict = JSON.stringify({ findings: [finding], overall_explanation: "A bug." });
const rendered = "A bug.\n\n- [P1] Off by one — /a.py:3-4\n  One.\n  Two.";

function repository() {
  const box = new Box();
  const git = (...args) =>
    Bun.spawnSync(["git", "-c", "user.name=a", "-c", "user.email=a@example.test", ...args], {
      cwd: box.workspace,
      env: box.env,
    })
      .stdout.toString()
      .trim();
  const commit = (title) => git("commit", "--allow-empty", "-m", title) && git("rev-parse", "HEAD");
  git("init");
  return { box, git, commit };
}

test("a verdict is found inside prose, and what cannot be read is kept", () => {
  expect(renderVerdict(`See {this}:\n\`\`\`json\n${verdict}\n\`\`\``)).toBe(rendered);
  expect(
    renderVerdict(verdict.replace("/a.py", "/repo/src/a.py"), { cwd: "/repo/test", projectRoot: "/repo" }),
  ).toContain("— `../src/a.py:3-4`");
  for (const text of ["Fine.", '{"findings": [{"name": "kept"}]}'])
    expect(renderVerdict(text, { cwd: "/repo", projectRoot: "/repo" })).toBe(text);
});

test("the reviewer works alone, only its verdict joins the thread, and its writes can be rewound", async () => {
  const box = new Box();
  box.model.replies = [[sh("echo NOTES | tee stray")], [say(verdict)]];
  const { stdout } = await box.run(["review", "--uncommitted", "-s", "workspace-write"]);
  expect([stdout, box.has("stray")]).toEqual([`${rendered}\n`, true]);
  expect(box.request.headers["x-openai-subagent"]).toBe("review");
  expect(JSON.stringify(box.request.body.tools)).not.toMatch(/web_search|_goal|spawn_agent/);
  await box.nextTurn();
  expect(box.request.raw).toContain("Off by one");
  expect(box.request.raw).not.toContain("NOTES");
  await box.run(["rewind", "restore", "1", "--yes"]);
  expect(box.has("stray")).toBe(false);
});

test("a base that lags behind its upstream is not blamed on the author", async () => {
  const { box, git, commit } = repository();
  commit("one");
  git("checkout", "-b", "ahead");
  const forkPoint = commit("two");
  git("branch", "--set-upstream-to=ahead", "main");
  git("checkout", "-b", "topic");
  commit("three");
  await box.run(["review", "--base", "main"]);
  expect(box.request.raw).toContain(`git diff ${forkPoint}`);
  const front = await new TestFrontEnd(box).open();
  const { branches, commits } = await front.request("review/choices");
  expect([branches.sort(), commits.map(({ title }) => title)]).toEqual([
    ["ahead", "main"],
    ["three", "two", "one"],
  ]);
});

test("an unknown branch is named, stays text, and costs no request", async () => {
  const { box, commit } = repository();
  commit("one");
  const { stderr } = await box.run(["review", "--base", "it's $(echo main)"], { status: 1 });
  expect(stderr).toContain(`Cannot find the branch or commit "it's $(echo main)"`);
  expect(box.model.requests).toEqual([]);
});

test.each([
  ["fails", httpError(400, { message: "REFUSED" }), "REFUSED"],
  ["says nothing", [], "without a verdict"],
])("a reviewer that %s is no clean bill", async (_, reply, words) => {
  const box = new Box();
  box.model.replies = [reply];
  const { stdout, stderr } = await box.run(["review", "--uncommitted"], { status: 1 });
  expect([stdout, stderr]).toEqual(["", expect.stringContaining(words)]);
});

test("a commit's subject goes to the reviewer, and is not taken for the person's words", async () => {
  const { box, commit } = repository();
  box.model.replies = [[say(verdict)]];
  await box.run(["review", "--commit", commit("one"), "--title", "SUBJECT"]);
  expect(box.request.raw).toContain("SUBJECT");
  await box.nextTurn();
  expect(box.request.raw).not.toContain("SUBJECT");
});
