// Running commands through the source's `Shells`, with real processes and the packaged bwrap.
import { join } from "node:path";
import { loadConfig } from "../../src/config/load.ts";
import { writeAtomically } from "../../src/host/files.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { Shells } from "../../src/shell/terminals.ts";
import { afterTest } from "./cleanup.ts";

export const NEVER = new AbortController().signal;

/** `config` is the text of config.toml. */
export function openShells(box, { profile = ":workspace", config = "", host = box.host } = {}) {
  writeAtomically(join(host.codexHome, "config.toml"), config);
  const loaded = loadConfig(host, { flags: { default_permissions: profile } });
  const policy = sandboxPolicy(loaded, host);
  const shells = new Shells(host, loaded, { threadId: "thread-1", withheld: ["TEST_KEY"] });
  afterTest(() => shells.close());
  const start = (script, request = {}, onOutput = () => {}) =>
    shells.start({ script, cwd: host.cwd, tty: false, sandbox: policy, ...request }, onOutput);
  const run = async (script, request) => (await start(script, request)).read(25_000, NEVER);
  const output = async (script, request) => (await run(script, request)).text;
  return { shells, policy, start, run, output };
}
