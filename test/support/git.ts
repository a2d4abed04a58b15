// A scratch repository, driven by real Git.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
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
