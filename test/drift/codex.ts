// What a Codex release offers, asked of the program itself. It runs with no network and a home of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { PACKAGE, scratchFolder } from "../support/box.ts";

/** The first word of each entry under a heading of the help. */
function entriesOf(help, heading, pattern) {
  const section = help.split(/^(?=\S)/m).find((part) => part.startsWith(`${heading}:`)) ?? "";
  return [...section.matchAll(pattern)].map(([, name]) => name).filter((name) => name !== "help");
}

export class Codex {
  home = scratchFolder();

  constructor(program) {
    this.program = program;
  }

  run(...args) {
    const bwrap = join(PACKAGE, "codex-resources/bwrap");
    const confined = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", this.home, this.home, "--unshare-net"];
    return $`${bwrap} ${confined} ${this.program} ${args}`.cwd(this.home).env({ HOME: this.home }).text();
  }

  async command(path) {
    const help = await this.run(...path, "--help");
    return {
      subcommands: entriesOf(help, "Commands", /^ {2}(\w\S*)/gm),
      flags: entriesOf(help, "Options", /^ {2}(?:-\w, | {4})?(--\w[\w-]*)/gm),
    };
  }

  async models() {
    return JSON.parse(await this.run("debug", "models", "--bundled")).models.map(({ slug }) => slug);
  }

  async methods() {
    await this.run("app-server", "generate-json-schema", "--experimental", "--out", this.home);
    const { oneOf } = JSON.parse(readFileSync(join(this.home, "ClientRequest.json"), "utf8"));
    return oneOf.map(({ properties }) => properties.method.enum[0]);
  }
}
