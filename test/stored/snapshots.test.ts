// More samples of the snapshot store, which are never edited. stored.test.ts has the first.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { Box } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { Engine, restore, rewind, storeFiles } from "../support/rewind.ts";

function install(box, sample) {
  fs.cpSync(join(import.meta.dir, sample), box.codexHome, { recursive: true });
  // A store is named after its folder, which has moved.
  fs.renameSync(join(box.codexHome, "snapshots/ws-efbe511a74ec71fd"), new Engine(box).workspace.storeDir);
}

// Its first turn patched `notes`, ran `rm -r src; echo KEY= > .env`, and committed. The second only answered, and took
// no snapshot. Then `notes` alone was restored. The files of `src` are in a pack.
test("a store of format 2 has its steps, its pack, its ignored file and its commit", async () => {
  const box = new Box();
  const git = (script) => {
    const identity = "GIT_{AUTHOR,COMMITTER}_{NAME=Test,EMAIL=test@example.com,DATE='1798761600 +0000'}";
    return Bun.spawnSync(["bash", "-ec", `umask 022; export ${identity}; ${script}`], {
      cwd: box.workspace,
      env: box.env,
    }).stdout.toString();
  };
  git(`rm -r .git; mkdir src; for n in $(seq 60); do echo $n > src/$n; done; echo .env > .gitignore; echo one > notes
    git init -qb main; git add -A; git commit -qm first
    echo two > notes; rm -r src; echo KEY= > .env; git commit -qam second; echo one > notes`);
  install(box, "version-2");
  await box.run(["rewind", "verify"]);
  expect((await rewind(box, "list", "--steps")).map(({ steps }) => steps.map(({ paths }) => paths.length))).toEqual([
    [1, 61, 0],
    [],
  ]);
  await rewind(box, "undo", "--yes");
  expect(box.read("notes")).toBe("two\n");
  await restore(box, 1, "--also", ".env");
  expect(git("cat .env src/60; git status --short; git log --format=%s")).toBe("KEY=mine\n60\nfirst\n");
});

// Its turn patched the ignored `.env`, and was killed during `echo two > notes; touch made; sleep 600`.
test("a turn of format 1 that was killed is rewound, together with a later turn of this format", async () => {
  const box = new Box();
  for (const [name, content] of Object.entries({ ".gitignore": ".env\n", ".env": "KEY=\n", notes: "two\n", made: "" }))
    box.write(name, content, 0o644);
  install(box, "version-1-killed");
  const [log] = storeFiles(box, "**/activity/log");
  box.write(log, box.read(log).replaceAll("/box/my project", box.workspace));
  await box.turn([[sh("echo three > notes")]], { args: ["resume", "01a2d4eb-2e6e-7357-ae4a-9bdbf6a93282"] });
  await rewind(box, "gc");
  expect(await restore(box, 1)).toMatchObject({ restored: [".env", "notes"], deleted: ["made"] });
  expect([box.read(".env"), box.read("notes"), storeFiles(box, "**/activity/*")]).toEqual(["KEY=mine\n", "one\n", []]);
});

// Its turn patched the ignored `.env`, and was killed during `echo two > notes; rm dev.db; touch made; sleep 600`.
test("a turn of format 2 that was killed is rewound, with the ignored file that only its log holds", async () => {
  const box = new Box();
  const files = { ".gitignore": ".env\n*.db\n", ".env": "KEY=\n", notes: "two\n", made: "" };
  for (const [name, content] of Object.entries(files)) box.write(name, content, 0o644);
  install(box, "version-2-killed");
  expect(await restore(box, 1)).toMatchObject({ restored: [".env", "dev.db", "notes"], deleted: ["made"] });
  expect([".env", "dev.db", "notes"].map((name) => box.read(name))).toEqual(["KEY=mine\n", "rows\n", "one\n"]);
});
