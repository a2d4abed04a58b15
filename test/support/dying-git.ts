// A program that applies a change to Git and is killed before its Nth run of Git or change to the disk.
// Usage: bun dying-git.ts N WORKSPACE_JSON CHANGE_JSON
import { dieAtChange } from "./dying-fs.ts";

const [step, workspace, change] = process.argv.slice(2).map((word) => JSON.parse(word));
const count = dieAtChange(step);
const { spawnSync } = Bun;
Bun.spawnSync = (...args) => {
  count();
  return spawnSync(...args);
};

const { applyGit } = await import("../../src/rewind/git/apply.ts");
applyGit(workspace, change);
