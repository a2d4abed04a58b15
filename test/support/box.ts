// A scratch home and workspace around the compiled executable, with a scripted model as its provider.
import { expect } from "bun:test";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { describeHost } from "../../src/host/host.ts";
import { afterTest } from "./cleanup.ts";
import { outputsIn, ScriptedModel } from "./model.ts";

/** CODEX_TEST_PACKAGE names another build, as made by `build.ts --out`. */
export const PACKAGE = process.env.CODEX_TEST_PACKAGE ?? join(import.meta.dir, "../../dist/x86_64-unknown-linux-gnu");
export const EXECUTABLE = join(PACKAGE, "bin/codex");

const SCRATCH = process.platform === "win32" ? homedir() : "/var/tmp";

/** An empty folder that goes when the test ends. It is not under /tmp, where the sandbox may write. */
export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(SCRATCH, "codex-test-")));
  afterTest(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function until(condition) {
  for (const deadline = Date.now() + 20_000; !(await condition()); await Bun.sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
  }
}

export const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export class Box {
  root = scratchFolder();
  home = join(this.root, "home");
  codexHome = join(this.home, ".codex");
  workspace = join(this.root, "my project");
  model = new ScriptedModel();
  executable = EXECUTABLE;
  env = {
    HOME: this.home,
    PATH: "/usr/local/bin:/usr/bin:/bin",
    SHELL: "/bin/bash",
    TEST_KEY: "sk-test-secret",
    // The first run looks for local servers, and must not find those of this machine.
    CODEX_OSS_BASE_URL: this.model.url,
  };

  constructor(options) {
    this.write(".git/HEAD", "ref: refs/heads/main\n");
    this.configure(options);
  }

  /** `config` holds root keys and then tables; `provider` holds more keys for the scripted provider. */
  configure({ config = "", provider = "", model = "gpt-5.5" } = {}) {
    const lines = [model ? `model = "${model}"` : "", 'model_provider = "scripted"', config];
    const table = ["[model_providers.scripted]", 'name = "Scripted"', `base_url = "${this.model.url}"`];
    this.write(join(this.codexHome, "config.toml"), [...lines, ...table, 'env_key = "TEST_KEY"', provider].join("\n"));
  }

  /** For calling the source directly. */
  get host() {
    const host = describeHost({ platform: "linux", env: this.env, cwd: this.workspace, executable: EXECUTABLE });
    return { ...host, systemConfigDir: join(this.root, "etc") };
  }

  path(path) {
    return resolve(this.workspace, path);
  }

  write(path, content, mode) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content, { mode });
    return this.path(path);
  }

  read(path, encoding = "utf8") {
    return fs.readFileSync(this.path(path), encoding);
  }

  has(path) {
    return fs.existsSync(this.path(path));
  }

  /** Starts codEx in a session of its own. */
  start(args, options = {}) {
    const streams = { stdin: "ignore", stdout: "pipe", stderr: "pipe" };
    const settings = { cwd: this.workspace, env: this.env, detached: true, ...streams, ...options };
    const child = Bun.spawn([this.executable, ...args], settings);
    afterTest(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
    return child;
  }

  /** Runs codEx to its end and checks the exit status. */
  async run(args, { status = 0, stdin, ...options } = {}) {
    const child = this.start(args, { stdin: stdin === undefined ? "ignore" : Buffer.from(stdin), ...options });
    const [stdout, stderr, exited] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    expect(exited, stderr).toBe(status);
    return { stdout, stderr };
  }

  /** One `codex exec` against the given replies. */
  turn(replies = [], { prompt = "go", sandbox = "workspace-write", args = [], ...options } = {}) {
    this.model.replies = [...replies];
    return this.run(["exec", "-s", sandbox, ...args, prompt], options);
  }

  nextTurn(replies = [], { args = [], ...options } = {}) {
    return this.turn(replies, { prompt: "again", args: [...args, "resume", "--last"], ...options });
  }

  get request() {
    return this.model.requests.at(-1);
  }

  /** What the tools have told the model, as of its latest request. */
  get outputs() {
    return outputsIn(this.request.body);
  }
}
