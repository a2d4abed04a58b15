// `codex sandbox`: runs one program in the sandbox, on this process's own streams, and exits as it does.

import { loadConfig } from "../config/load.ts";
import { credentialVariables } from "../model/providers.ts";
import { sandboxPolicy } from "../sandbox/policy.ts";
import { unattendedGate } from "../sandbox/unattended-gate.ts";
import { applyPolicy, launchEnvironment } from "../shell/environment.ts";
import { runnerFor } from "../shell/platform.ts";
import { defineCommand } from "./command.ts";
import { configFlags, configRequest, threadFlags } from "./shared-flags.ts";

/** The program has a session of its own, so that it cannot take over the terminal, and these must be passed to it. */
const FORWARDED_SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGWINCH"] as const;

export const sandbox = defineCommand({
  flags: {
    "permission-profile": {
      type: "string",
      short: "P",
      valueHint: "name",
      description: "The permission profile, such as :workspace; the default is default_permissions, else :read-only",
    },
    sandbox: threadFlags.sandbox,
    ...configFlags,
  },
  operands: [{ name: "command", description: "The program and its arguments", required: true, rest: true }],
  async run({ flags, operands: argv, host }) {
    const request = configRequest(flags);
    const named = flags["permission-profile"];
    const config = loadConfig(host, named ? { ...request, flags: { default_permissions: named } } : request);
    const { settings, cwd } = config;
    // A folder's trust, or a sandbox_mode meant for the agent, does not loosen a sandbox that was asked for by name.
    const modeGiven = flags.sandbox || flags.config?.some((override) => /^\s*sandbox_mode\s*=/.test(override));
    const permissionProfile = settings.default_permissions || modeGiven ? config.permissionProfile : ":read-only";
    const policy = sandboxPolicy({ ...config, permissionProfile }, host);
    const withheld = credentialVariables(settings);
    const env = applyPolicy(launchEnvironment(host, withheld), settings, withheld, host);

    const runner = runnerFor({ host, config, threadId: "", withheld, closing: new AbortController().signal });
    try {
      const hostGate = policy.proxy && (await unattendedGate(config, policy, console.error));
      const starting = runner.runProgram({ argv, cwd, env, tty: false, sandbox: policy, hostGate });
      for (const name of FORWARDED_SIGNALS) process.on(name, async () => (await starting).signal(name));
      return await (await starting).exited;
    } finally {
      await runner.close();
    }
  },
});
