// What a Codex release offers, asked of the program itself. It runs with no network and a home of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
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

  spawn(args, stdin = "ignore") {
    const bwrap = join(PACKAGE, "codex-resources/bwrap");
    const confined = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", this.home, this.home, "--unshare-net"];
    const options = { cwd: this.home, env: { HOME: this.home }, stdin, stderr: "pipe" };
    return Bun.spawn([bwrap, ...confined, "--die-with-parent", this.program, ...args], options);
  }

  async run(...args) {
    const child = this.spawn(args);
    const [stdout, stderr, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (status !== 0) throw new Error(`codex ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  }

  /** Resolves to Codex's complaint about these `-c` overrides, or to "" if it takes them. */
  complaint(overrides) {
    return this.run(...overrides.flatMap((each) => ["-c", each]), "features", "list").then(
      () => "",
      (error) => error.message,
    );
  }

  /** The whole configuration, in which a key that is not set is null. It is undefined if Codex refuses the overrides. */
  async config(overrides) {
    const child = this.spawn([...overrides.flatMap((each) => ["-c", each]), "app-server"], "pipe");
    const initialize = { id: 0, method: "initialize", params: { clientInfo: { name: "drift", version: "1" } } };
    for (const message of [initialize, { id: 1, method: "config/read", params: {} }]) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
    }
    try {
      for await (const line of createInterface(Readable.from(child.stdout))) {
        const { id, result } = JSON.parse(line);
        if (id === 1) return result?.config;
      }
    } finally {
      child.kill("SIGKILL");
      await child.exited;
    }
  }

  async features() {
    const rows = (await this.run("features", "list")).matchAll(/^(\S+) +(.+?) +(true|false)$/gm);
    return [...rows].map(([, name, stage, enabled]) => ({ name, isOn: enabled === "true" && stage !== "removed" }));
  }

  async command(path) {
    const help = await this.run(...path, "--help");
    return {
      subcommands: entriesOf(help, "Commands", /^ {2}(\w\S*)/gm),
      flags: entriesOf(help, "Options", /^ {2}(?:-\w, | {4})?(--\w[\w-]*)/gm),
    };
  }

  async models() {
    return JSON.parse(await this.run("debug", "models", "--bundled")).models;
  }

  async methods() {
    await this.run("app-server", "generate-json-schema", "--experimental", "--out", this.home);
    const { oneOf } = JSON.parse(readFileSync(join(this.home, "ClientRequest.json"), "utf8"));
    return oneOf.map(({ properties }) => properties.method.enum[0]);
  }
}
