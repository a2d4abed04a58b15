import * as fs from "node:fs";
import { loadConfig } from "../../src/config/load.ts";
import { snapshotsOf } from "../../src/rewind/operations.ts";
import { StepTracker } from "../../src/rewind/turn/tracker.ts";
import { workspaceOf } from "../../src/rewind/workspace.ts";

/** Every path under `root` but .git, with its mode and content. Names and content are one character for each byte. */
export function treeOf(root, folder = "") {
  const tree = {};
  const at = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  for (const name of fs.readdirSync(at(folder), "latin1").filter((each) => each !== ".git")) {
    const path = folder + name;
    const stats = fs.lstatSync(at(path));
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `link ${fs.readlinkSync(at(path), "latin1")}`;
    else if (stats.isFile()) tree[path] = `file ${mode} ${fs.readFileSync(at(path), "latin1")}`;
    else if (stats.isDirectory()) Object.assign(tree, { [path]: `folder ${mode}` }, treeOf(root, `${path}/`));
  }
  return tree;
}

/** Runs `codex rewind … --json` and returns what it printed. */
export async function rewind(box, ...args) {
  return JSON.parse((await box.run(["rewind", ...args.map(String), "--json"])).stdout);
}

export const restore = (box, number, ...args) => rewind(box, "restore", number, "--yes", ...args);
export const outcome = (lists) => ({ restored: [], deleted: [], kept: [], conflicts: [], ...lists });
export const storeFiles = (box, pattern = "**") =>
  [...new Bun.Glob(`snapshots/*/${pattern}`).scanSync({ cwd: box.codexHome, absolute: true })].sort();
export const objectPath = (box, content) => {
  const id = Bun.SHA256.hash(content, "hex");
  return storeFiles(box, `objects/${id.slice(0, 2)}/${id.slice(2)}`)[0];
};

/** A reply that the model takes its time over, while the person does something. */
export const meanwhile = (action, reply) => async () => {
  await Bun.sleep(30);
  action();
  await Bun.sleep(30);
  return reply;
};

/** Commits the workspace's files to a real repository. Returns a function that runs a script there. */
export function realRepository(box) {
  fs.rmSync(box.path(".git"), { recursive: true });
  box.write(`${box.home}/.gitconfig`, "[user]\nname = Test\nemail = test@example.com\n");
  const sh = (script) => {
    const { exitCode, stdout, stderr } = Bun.spawnSync(["bash", "-ec", script], { cwd: box.workspace, env: box.env });
    if (exitCode !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
    return stdout.toString();
  };
  sh("git init -q -b main; git add -A; git commit -qm base --allow-empty");
  return sh;
}

export const UNCONFINED = { label: "work", owner: "item", isConfined: false, mayUseGit: true };

/** The snapshot engine in this process, for tests that need many turns. */
export class Engine {
  constructor(box, job = {}) {
    this.workspace = workspaceOf(box.host, loadConfig(box.host, {}));
    this.run = snapshotsOf(this.workspace, job);
  }

  /** Opens a turn, and returns its tracker. */
  async open(thread = "thread") {
    await this.run("openTurn", thread, crypto.randomUUID(), "prompt");
    const recording = { mark: (mark) => this.run("mark", thread, mark) };
    return new StepTracker(
      [this.workspace.root],
      async () => recording,
      () => false,
    );
  }

  /** Closes a turn, and returns its entry's number. */
  async close(tracker, thread = "thread") {
    await this.run("closeTurn", thread, await tracker.close());
    return (await this.run("entries", thread)).at(-1).sequence;
  }

  /** A turn whose one command is `work`. Returns its entry's number. */
  async turn(work, thread = "thread") {
    const tracker = await this.open(thread);
    await tracker.during(UNCONFINED, async () => work());
    return this.close(tracker, thread);
  }
}
