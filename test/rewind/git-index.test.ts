import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { trackedPaths } from "../../src/rewind/git/index-file.ts";
import { Repo } from "../support/git.ts";

const listed = (repo) => [...new Set(repo.sh("git ls-files -z").split("\0").slice(0, -1))];

for (const hash of ["sha1", "sha256"]) {
  for (const version of [2, 3, 4]) {
    for (const isSplit of [false, true]) {
      test(`the paths of a ${isSplit ? "split" : "whole"} ${hash} index of version ${version} are Git's`, () => {
        const repo = new Repo(`--object-format=${hash}`);
        for (let number = 0; number < 400; number++) repo.write(`folder ${number % 3}/file ${number}`, "text");
        repo.sh(`git config index.version ${version}; git config core.splitIndex ${isSplit}
          git config splitIndex.maxPercentChange 100
          echo > $'caf\\xe9'; git add .; git commit -qm first; id=$(git hash-object -w --stdin </dev/null)
          git update-index ${isSplit ? "--split-index" : ""} --add --cacheinfo 100644,$id,${"long/".repeat(900)}name
          git rm -qr 'folder 1'; echo new | tee 'folder 2/file 5' added intended; git add 'folder 2' added
          ${version > 2 ? "git add -N intended" : ""}
          printf "100644 $id %s\\tclash\\n" 1 2 3 | git update-index --index-info`);
        expect(fs.readdirSync(repo.gitDir).some((name) => name.startsWith("sharedindex."))).toBe(isSplit);
        expect(trackedPaths(repo.gitDir)).toEqual(listed(repo));
      });
    }
  }
}

test("a sparse index gives the files that it lists, in a linked worktree too", () => {
  const repo = new Repo("--object-format=sha256");
  for (const path of ["top", "in/file", "out/file"]) repo.write(path, path);
  repo.sh("git add .; git commit -qm first; git worktree add -q ../other");
  repo.sh("cd ../other; git sparse-checkout set --sparse-index in");
  expect(trackedPaths(join(repo.gitDir, "worktrees/other"))).toEqual(["in/file", "top"]);
});

test("an absent, cut or foreign index has no paths", () => {
  const repo = new Repo();
  expect(trackedPaths(repo.gitDir)).toEqual([]);
  repo.sh("touch a b; git add .");
  const whole = fs.readFileSync(join(repo.gitDir, "index"));
  for (const content of ["", "not an index at all", whole.subarray(0, 100)]) {
    repo.write(".git/index", content);
    expect(trackedPaths(repo.gitDir)).toEqual([]);
  }
});
