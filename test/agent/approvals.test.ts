import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { js, patch, sh } from "../support/model.ts";

const escalate = (cmd, more) => sh(cmd, { sandbox_permissions: "require_escalated", justification: "May I?", ...more });

async function attended(...answers) {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  ui.answers = answers;
  return { box, ui };
}

test("an approved command leaves the sandbox, once", async () => {
  const { box, ui } = await attended({ decision: "accept" }, { decision: "decline", reason: "use tmp" });
  await ui.turn([[escalate("echo x >> ~/made")], [escalate("echo x >> ~/made")]]);
  expect(ui.questions[0]).toMatchObject({
    type: "command",
    argv: ["/bin/bash", "-lc", "echo x >> ~/made"],
    sandboxed: false,
  });
  expect(box.read(`${box.home}/made`)).toBe("x\n");
  expect(box.outputs[1]).toBe("The user did not approve this. They said: use tmp");
  expect(ui.items.filter((item) => item.argv).map((item) => item.status)).toEqual(["completed", "declined"]);
});

test("approval for the session covers the same files and no others", async () => {
  const { box, ui } = await attended({ decision: "acceptForSession" }, { decision: "decline" });
  const add = (name, text) => [patch(`*** Add File: ../${name}`, `+${text}`)];
  await ui.turn([add("a", "1"), add("a", "2"), add("b", "3")]);
  expect([ui.questions.length, box.read("../a"), box.has("../b")]).toEqual([2, "2\n", false]);
});

test("an approved prefix becomes a rule that holds at once", async () => {
  const { box, ui } = await attended({ decision: "acceptPrefix" });
  await ui.turn([[escalate("touch ../a", { prefix_rule: ["touch"] })], [sh("touch ../b")]]);
  expect([ui.questions.length, box.has("../a"), box.has("../b")]).toEqual([1, true, true]);
  expect(box.read(`${box.codexHome}/rules/default.rules`)).toContain('pattern=["touch"]');
});

test("cancelling ends the turn, and the next one runs", async () => {
  const { box, ui } = await attended({ decision: "cancel" });
  expect(await ui.turn([[escalate("touch ~/made")]])).toMatchObject({ status: "interrupted" });
  expect([box.model.requests.length, box.has(`${box.home}/made`)]).toEqual([1, false]);
  expect(await ui.turn()).toMatchObject({ status: "completed" });
});

test("with nobody to ask, a script's escalation and outside patch are refused", async () => {
  const box = new Box({ model: null });
  await box.turn([
    [js('await tools.exec_command({ cmd: "touch ~/made", sandbox_permissions: "require_escalated" })')],
    [js('await tools.apply_patch("*** Begin Patch\\n*** Add File: ../made\\n+x\\n*** End Patch")')],
  ]);
  expect(box.outputs.map((output) => output.split("\n")[0])).toEqual(["Script failed", "Script failed"]);
  expect([box.has(`${box.home}/made`), box.has("../made")]).toEqual([false, false]);
});

test("what an administrator hides stays hidden from every profile, rule and approval", async () => {
  const box = new Box();
  box.write("../etc/requirements.toml", 'permissions.filesystem.deny_read = ["~/vault", "~/**/*.key"]');
  box.write(`${box.codexHome}/rules/default.rules`, 'prefix_rule(pattern = ["cat"])');
  for (const name of ["vault/a", "b.key"]) box.write(`${box.home}/${name}`, "HIDDEN");
  const ui = await new TestFrontEnd(box).open("thread/start", {
    config: { flags: { sandbox_mode: "danger-full-access" } },
  });
  await ui.turn([[sh("cat ../home/vault/a ../home/b.key"), escalate("head ~/vault/a")]]);
  expect(box.outputs).toEqual([
    expect.stringContaining("b.key: Permission denied"),
    expect.stringContaining("administrator"),
  ]);
  expect([box.request.raw.includes("HIDDEN"), ui.questions]).toEqual([false, []]);
});
