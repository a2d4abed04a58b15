// Running commands through the source's `Shells`, with real processes and the packaged bwrap.
import * as v from "valibot";
import { SettingsSchema } from "../../src/config/schema.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { Shells } from "../../src/shell/terminals.ts";
import { afterTest } from "./cleanup.ts";

export const NEVER = new AbortController().signal;

/** `config` is the text of config.toml. */
export function openShells(box, { profile = ":workspace", config = "", host = box.host } = {}) {
  const settings = v.parse(SettingsSchema, Bun.TOML.parse(config));
  const loaded = {
    settings,
    permissionProfile: profile,
    workspaceRoots: [host.cwd],
    features: { shell_snapshot: true, ...settings.features },
  };
  const policy = sandboxPolicy(loaded, host);
  const shells = new Shells(host, loaded, { threadId: "thread-1", withheld: ["TEST_KEY"] });
  afterTest(() => shells.close());
  const start = (script, request = {}, onOutput = () => {}) =>
    shells.start({ script, cwd: host.cwd, tty: false, sandbox: policy, ...request }, onOutput);
  const run = async (script, request) => (await start(script, request)).read(25_000, NEVER);
  const output = async (script, request) => (await run(script, request)).text;
  return { shells, policy, start, run, output };
}
