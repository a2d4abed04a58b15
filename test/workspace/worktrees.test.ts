import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { Box } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { dialogueIn } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const git = (box, ...args) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
    cwd: box.workspace,
    env: box.env,
    encoding: "utf8",
  });

function committed(box) {
  box.write("sub/a", "committed\n");
  git(box, "init", "-q");
  git(box, "add", ".");
  git(box, "commit", "-qm", "first");
  return box;
}

const worktreesOf = (box) => [
  ...new Bun.Glob("worktrees/*/*").scanSync({ cwd: box.codexHome, absolute: true, onlyFiles: false }),
];

test("exec --worktree works, sandboxed, in the same folder of a new checkout", async () => {
  const box = committed(new Box());
  box.write("sub/a", "uncommitted\n");
  const { stderr } = await box.turn([[sh("echo more >> a; git status --short")]], {
    args: ["--worktree", "-C", "sub"],
  });
  const [root] = worktreesOf(box);
  expect(stderr).toContain(`new worktree at ${root}`);
  expect(stderr).not.toContain("filters");
  expect(box.outputs[0]).toEndWith("Output:\n M a\n");
  expect([box.read(`${root}/sub/a`), box.read("sub/a")]).toEqual(["committed\nmore\n", "uncommitted\n"]);
});

test("no hook, filter or monitor of the repository's runs", async () => {
  const box = new Box();
  box.write(".gitattributes", "a filter=one\nb filter=two\n");
  box.write("b", "b\n");
  committed(box);
  const script = `#!/bin/sh\ntouch '${box.root}/ran'\n`;
  const program = box.write("../program", script, 0o755);
  for (const hook of ["post-checkout", "reference-transaction", "post-index-change"])
    box.write(`.git/hooks/${hook}`, script, 0o755);
  git(box, "config", "core.fsmonitor", program);
  git(box, "config", "filter.one.process", program);
  git(
    box,
    "config",
    "includeIf.gitdir:**/worktrees/**.path",
    box.write("../more", `[filter "two"]\nsmudge = ${program}\n`),
  );

  expect((await box.turn([], { args: ["--worktree"] })).stderr).toContain("filters were not run");
  expect([box.has("../ran"), box.read(`${worktreesOf(box)[0]}/b`)]).toEqual([false, "b\n"]);
  git(box, "-c", "filter.one.process=", "worktree", "add", "-q", "--detach", "../plain");
  expect(box.has("../ran")).toBe(true);
});

test("a worktree that cannot be made says why, and leaves nothing", async () => {
  const box = new Box();
  expect((await box.turn([], { args: ["--worktree"], status: 1 })).stderr).toContain("a commit");
  committed(box);
  const blob = git(box, "rev-parse", "HEAD:sub/a").trim();
  await Bun.file(box.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`)).delete();
  expect((await box.turn([], { args: ["--worktree"], status: 1 })).stderr).toContain("Cannot make a worktree");
  expect([worktreesOf(box), box.has(".git/worktrees/my-project"), box.model.requests]).toEqual([[], false, []]);
  await box.nextTurn([], { args: ["--worktree"], status: 2 });
});

test("an untrusted checkout does not gain its repository's trust through a worktree", async () => {
  const box = committed(trustedBox());
  git(box, "worktree", "add", "-q", "--detach", "../theirs");
  const args = ["--worktree", "-C", "../theirs"];
  box.write(
    `${box.codexHome}/config.toml`,
    `${box.read(`${box.codexHome}/config.toml`)}\n[projects."${box.path("../theirs")}"]\ntrust_level = "untrusted"\n`,
  );
  expect((await box.turn([], { args, status: 1 })).stderr).toContain("is untrusted");
  expect(worktreesOf(box)).toEqual([]);
});

test("the chat starts in a worktree, forks into another, and returns", async () => {
  const box = committed(trustedBox());
  const screen = await Screen.open(box, { args: ["--worktree"], columns: 160 });
  await screen.see("Working in a new worktree");
  await screen.turn("one");
  const [first] = worktreesOf(box);
  await screen.send("/fork");
  await screen.see("Where should the copy work?");
  await screen.press("2");
  await screen.see("This is a copy");
  await screen.turn("two", [sh("touch made")]);
  const second = worktreesOf(box).find((root) => root !== first);
  expect([dialogueIn(box)[0], box.has(`${second}/made`), box.has(`${first}/made`)]).toEqual(["one", true, false]);

  await screen.send("/worktree");
  await screen.see("Continue in a new worktree");
  await screen.press("3");
  await screen.gone("This is a copy");
  await screen.turn("three", [sh("touch back")]);
  expect([dialogueIn(box), box.has("back")]).toEqual([["three"], true]);
});
