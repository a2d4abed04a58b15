// A scratch repository, driven by real Git.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { applyGit } from "../../src/rewind/git/apply.ts";
import { planGit } from "../../src/rewind/git/plan.ts";
import { GitChange, GitReader, GitState, gitChangeBetween } from "../../src/rewind/git/state.ts";
import { Objects } from "../../src/rewind/store/objects.ts";
import { scratchFolder } from "./box.ts";

export class Repo {
  constructor(initFlags = "", home = scratchFolder(), name = "my project") {
    this.home = home;
    this.root = join(home, name);
    this.gitDir = join(this.root, ".git");
    this.env = {
      ...{ PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1", GIT_EDITOR: "true" },
      ...{ GIT_AUTHOR_NAME: "Test", GIT_AUTHOR_EMAIL: "test@example.com" },
      ...{ GIT_COMMITTER_NAME: "Test", GIT_COMMITTER_EMAIL: "test@example.com" },
    };
    fs.mkdirSync(this.root, { recursive: true });
    if (initFlags !== null) this.sh(`git init -q -b main ${initFlags}`);
  }

  /** Runs a script that must succeed, and returns its output with one character for each byte. */
  sh(script) {
    const { exitCode, stdout, stderr } = Bun.spawnSync(["bash", "-ec", script], { cwd: this.root, env: this.env });
    if (exitCode !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
    return stdout.toString("latin1");
  }

  write(path, content) {
    fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
    fs.writeFileSync(join(this.root, path), content);
  }
}

/** What a value is after it has been written to the store and read back. */
export const stored = (schema, value) => value && v.parse(schema, JSON.parse(JSON.stringify(value)));

const HISTORY = `
  mkdir folder; for name in a b folder/c; do echo one > $name; done; git add .; git commit -qm first
  git switch -qc side; echo side > a; git commit -qam side; echo side > d; git add d; git commit -qm more
  git switch -q main; echo main > a; git commit -qam second`;

/** A repository with a conversation in it. The branches main and side clash over the file `a`. */
export class Conversation extends Repo {
  changes = [];

  constructor({ flags = "", history = HISTORY, home, name, subfolder = "" } = {}) {
    super(flags, home, name);
    this.sh(history);
    this.workspace = { root: join(this.root, subfolder), gitEnv: this.env };
    this.objects = new Objects(join(this.home, "objects"));
    this.reader = new GitReader(this.workspace.root);
  }

  read() {
    return stored(GitState, this.reader.read(this.objects));
  }

  /** Runs a script as a step of a turn. Returns its change. */
  step(script) {
    const before = this.read();
    this.sh(script);
    const change = stored(GitChange, gitChangeBetween(this.objects, before, this.read()));
    if (change) this.changes.push(change);
    return change;
  }

  plan(changes = this.changes) {
    return planGit(this.workspace, changes);
  }

  /** Puts back the files of a snapshot if one is given, as a restore does, and then takes back `changes`. */
  restore(snapshot, changes = this.changes) {
    const plan = this.plan(changes);
    if (plan?.declined) throw new Error(plan.declined);
    if (snapshot) this.putBack(snapshot);
    if (plan) this.changes.push(stored(GitChange, plan.change));
    if (plan) applyGit(this.workspace, this.changes.at(-1));
    return plan;
  }

  snapshot() {
    const archive = join(this.home, `${crypto.randomUUID()}.tar`);
    this.sh(`tar cf '${archive}' --exclude=./.git .`);
    return { archive, facts: this.facts() };
  }

  putBack({ archive }) {
    this.sh(`find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -r {} +; tar xmf '${archive}'`);
  }

  /** What Git says of the repository, asked in a way that changes nothing. */
  facts() {
    return this.sh(`export GIT_OPTIONAL_LOCKS=0; git status --porcelain=v2 --branch | grep -v branch.ab; git for-each-ref refs/heads
      git diff --cached; git ls-files --stage -v; git config --local --list | sort; cd "$(git rev-parse --git-dir)"
      for name in MERGE_{HEAD,MSG,MODE} {CHERRY_PICK,REVERT}_HEAD SQUASH_MSG rebase-* sequencer; do
        if [ -e $name ]; then echo $name; grep -r '' $name | sort; fi
      done`);
  }
}
