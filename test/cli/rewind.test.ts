// The choices of `codex rewind`, and what it tells of them. test/rewind has the guarantees of a restore.
import { expect, test } from "bun:test";
import { patch, sh } from "../support/model.ts";
import { committedProject, shell } from "../support/project.ts";
import { outcome, restore, rewind } from "../support/rewind.ts";
import { Screen } from "../support/screen.ts";

const sandbox = "danger-full-access";
const text = async (box, args, options) => (await box.run(["rewind", ...args], options)).stdout;

async function threeSteps() {
  const box = committedProject({ a: "0\n", "sub/a": "0\n" });
  await box.turn([[sh("echo 1 > a")], [patch("*** Add File: b", "+b")], [sh("echo 3 | tee a sub/a sub/c")]]);
  return box;
}

test("steps are listed, compared and restored, and the conversation stays", async () => {
  const box = await threeSteps();
  expect((await rewind(box, "list"))[0]).not.toHaveProperty("steps");
  expect((await rewind(box, "list", "--steps"))[0].steps).toEqual([
    { number: 1, cause: "changed while `echo 1 > a` ran", paths: ["a"] },
    { number: 2, cause: "patched", paths: ["b"] },
    { number: 3, cause: expect.stringContaining("tee"), paths: ["a", "sub/a", "sub/c"] },
  ]);
  expect(await text(box, ["list", "--steps"])).toContain("1.2  patched: b\n");
  expect(await text(box, ["diff", "1.3", "--", "a"])).toBe(
    "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-3\n+1\n",
  );
  expect(await restore(box, "1.3")).toEqual(outcome({ restored: ["a", "sub/a"], deleted: ["sub/c"] }));
  expect([box.read("a"), box.has("b"), (await rewind(box, "list")).length]).toEqual(["1\n", true, 1]);
});

test("paths start at the person's own folder, and a flag may follow them", async () => {
  const box = await threeSteps();
  await text(box, ["restore", "1", "a", "--yes"], { cwd: box.path("sub") });
  expect([box.read("a"), box.read("sub/a")]).toEqual(["3\n", "0\n"]);
  const told = await text(box, ["restore", "1", "--yes", "--except", "c", "--except", "../b"], {
    cwd: box.path("sub"),
  });
  expect([box.read("a"), box.has("b"), box.has("sub/c")]).toEqual(["0\n", true, true]);
  expect(told).toMatch(/left out +c\n +left out +\.\.\/b\nRewound, except/);
});

test.each([
  [["restore", "1.x"], 2, '"1.x" is not the number'],
  [["restore", "1.2", "--scope", "both"], 2, "restores only files"],
  [["restore", "1", "--yes", "--", ""], 2, "A path is empty"],
  [["export", "1.2", "out"], 2, "A step cannot be exported"],
  [["restore", "1.9", "--yes"], 1, "step 9"],
  [["restore", "1", "--yes", "--", "misspelt"], 1, "misspelt"],
])("%j is refused, and changes nothing", async (args, status, reason) => {
  const box = await threeSteps();
  expect((await box.run(["rewind", ...args], { status })).stderr).toContain(reason);
  expect(box.read("a")).toBe("3\n");
});

test("--yes names all that stayed, and --also and --no-git change what goes back", async () => {
  const box = committedProject({ a: "old\n", ".gitignore": ".env\nbuild/\n", ".env": "KEY=mine\n" });
  const script = "echo new > a; echo KEY= > .env; mkdir build; touch build/out; git commit -qam second";
  await box.turn([[sh(script)]], { sandbox });
  expect(await rewind(box, "restore", 1, "--dry-run")).toEqual(
    outcome({
      restored: ["a"],
      overwritten: [".env"],
      leftBehind: [expect.stringMatching(/^build/)],
      git: { actions: expect.arrayContaining([expect.stringContaining("main")]) },
    }),
  );
  const told = await text(box, ["restore", "1", "--yes", "--no-git"]);
  expect(told).toMatch(/changed while .*restored +a\nGit stays.*overwritten .env.*left behind build.*Rewound, except/s);
  expect([box.read(".env"), shell(box, "git log --format=%s")]).toEqual(["KEY=\n", "second\nfirst\n"]);

  await rewind(box, "undo", "--yes");
  expect(await text(box, ["restore", "1", "--yes", "--also", ".env"])).toMatch(/Git:\n.*main/s);
  expect([box.read(".env"), shell(box, "git log --format=%s; git status -s")]).toEqual(["KEY=mine\n", "first\n"]);
});

test("the interactive form reaches a step", async () => {
  const box = await threeSteps();
  const screen = new Screen(box, { args: ["rewind"] });
  await screen.see("Files only");
  await screen.press("down", "down", "enter");
  await screen.see("1.2 patched");
  await screen.press("down", "enter");
  await screen.see("Go ahead?");
  await screen.press("enter");
  expect(await screen.child.exited).toBe(0);
  expect([box.read("a"), box.has("b")]).toEqual(["1\n", false]);
});
