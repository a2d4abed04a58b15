import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { call, say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { spawn, team, wait } from "../support/team.ts";

const config = "[tui]\nshow_tooltips = false\nanimations = false";
const open = (model = "gpt-6.1-sol") => Screen.open(trustedBox({ model, config }), { rows: 30 });

test("/subagents follows a sub-agent's work", async () => {
  const screen = await open();
  const { box } = screen;
  const later = Promise.withResolvers();
  box.model.replies = team(box, [[spawn("scout")], [wait]], [[sh("echo LOOKING")], () => later.promise]);
  await screen.send("go");
  await screen.see("Started /root/scout");
  await screen.send("/subagents");
  await screen.see(/\/root\/scout +working/);
  await screen.press("enter");
  await screen.see("echo LOOKING");
  later.resolve([say("FOUND-IT")]);
  await screen.see("FOUND-IT");
  await screen.press("q");
  await screen.see("Worked for");
  expect(screen.snapshot).toMatchSnapshot();
});

test("/goal sets, resumes and clears a goal", async () => {
  const screen = await open("test-model");
  screen.box.model.replies = [[say("Which one?")], [call("update_goal", { status: "complete" })]];
  await screen.send("/goal fix the test");
  await screen.see(/Goal waiting for you.*Worked for/s);
  await screen.send("/goal resume");
  await screen.see(/Goal met.*Worked for/s);
  await screen.send("/goal clear");
  await screen.see("This thread has no goal.");
  expect(screen.box.model.requests).toHaveLength(3);
});

test("/review shows findings, and never their JSON", async () => {
  const screen = await open();
  const code_location = { absolute_file_path: "/rows.py", line_range: { start: 3, end: 4 } };
  const findings = [{ title: "[P1] Off by one", body: "It skips a row.", code_location }];
  screen.box.model.replies = [[say(JSON.stringify({ findings, overall_explanation: "One bug." }))]];
  await screen.send("/review");
  await screen.see("Review what?");
  await screen.press("2");
  await screen.see("Worked for");
  expect(screen.snapshot).toMatchSnapshot();
});

test("a question that does not wait is answered by a message", async () => {
  const screen = await open();
  const questions = [{ title: "Which colour?", options: ["Red", "Blue"] }];
  screen.box.model.replies = [[call("request_user_input_async", { questions })]];
  await screen.send("go");
  await screen.see("answer in words");
  await screen.see("Worked for");
  await screen.press("2");
  await until(() => screen.box.request.raw.includes("> Which colour?\\nBlue"));
  expect(screen.box.outputs).toEqual(['{"accepted":true}']);
});

test("/permissions can hand approvals to a model", async () => {
  const screen = await open("test-model");
  await screen.send("/permissions");
  await screen.see("Approve for me");
  await screen.press("4");
  await screen.see("Permissions: Approve for me");
  const escalated = sh("touch ~/made", { sandbox_permissions: "require_escalated", justification: "Needed." });
  await screen.turn("go", [escalated], [say('{"outcome":"allow","rationale":"Harmless."}')], [say("done")]);
  expect(screen.text).toContain("The automatic review approved that. Harmless.");
  expect(screen.box.has("../home/made")).toBe(true);
});
