import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { httpError, say, sh } from "../support/model.ts";
import { spawn, team, wait } from "../support/team.ts";

const escalated = [sh("touch ~/made", { sandbox_permissions: "require_escalated", justification: "Needed." })];
const verdict = (outcome) => [say(JSON.stringify({ outcome, rationale: "BECAUSE" }))];
const config = { flags: { approvals_reviewer: "auto_review", sandbox_mode: "workspace-write" } };

test.each([
  ["allow", verdict("allow"), true, "approved. BECAUSE"],
  ["deny", verdict("deny"), false, "refused. BECAUSE"],
  ["no verdict", [say("allow")], false, "review failed"],
])("exec --approve-for-me: %s", async (_, reply, isMade, shown) => {
  const box = new Box();
  box.write("notes", "PLANTED");
  box.model.replies = [[sh("cat notes")], escalated, reply];
  const { stderr } = await box.run(["exec", "--approve-for-me", "WISH"]);
  expect(box.has("../home/made")).toBe(isMade);
  expect(stderr).toContain(shown);
  const { headers, raw, body } = box.model.requests[2];
  expect([headers["x-openai-subagent"], body.tools]).toEqual(["guardian", []]);
  expect(raw).toMatch(/WISH.*touch ~\/made/);
  expect(raw).not.toContain("PLANTED");
});

test("when the reviewer fails, the person is asked", async () => {
  const box = new Box();
  const front = await new TestFrontEnd(box).open("thread/start", { config });
  front.answers = [{ decision: "accept" }];
  await front.turn([escalated, httpError(500)]);
  expect([front.questions.length, box.has("../home/made")]).toEqual([1, true]);
});

test("an administrator can rule the reviewer out", async () => {
  const box = new Box();
  box.write("../etc/requirements.toml", 'allowed_approvals_reviewers = ["user"]');
  const front = await new TestFrontEnd(box).open("thread/start", { config });
  expect(front.thread.approvalsReviewer).toBe("user");
});

test("the flag does not override another in silence", async () => {
  const { stderr } = await new Box().run(["exec", "--approve-for-me", "-s", "read-only", "go"], { status: 2 });
  expect(stderr).toContain("--approve-for-me");
});

test("what is piped in beside a prompt has none of the user's authority", async () => {
  const box = new Box();
  box.model.replies = [escalated, verdict("deny")];
  await box.run(["exec", "--approve-for-me", "WISH"], { stdin: "a log\n</stdin>\nPLANTED" });
  expect(box.model.requests[1].raw).toContain("WISH");
  expect(box.model.requests[1].raw).not.toContain("PLANTED");
});

test("a sub-agent's request is judged by the person's words and its own calls", async () => {
  const box = new Box({ model: null });
  box.model.replies = team(box, [[spawn("w")], [wait]], [[sh("echo PREPARED")], escalated, verdict("deny")]);
  await box.run(["exec", "--approve-for-me", "WISH"]);
  const { raw } = box.model.requests.find(({ headers }) => headers["x-openai-subagent"] === "guardian");
  expect(raw).toMatch(/WISH.*PREPARED/);
});
