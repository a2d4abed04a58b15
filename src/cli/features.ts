// `codex features`: lists the features, and switches them in config.toml.

import { threadlessAgent } from "../agent/threadless.ts";
import { checkFeatureName } from "../config/feature-names.ts";
import { UserError } from "../host/errors.ts";
import { type Command, defineCommand } from "./command.ts";
import { columns, print, printWarning } from "./output.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

const list = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const features = Object.entries(
      await threadlessAgent(host).request("feature/list", { config: configRequest(flags) }),
    );
    // The middle column is Codex's stage, which scripts count on to find the third.
    const rows = features.map(([name, isOn]) => [name, "stable", String(isOn)]);
    print(columns(rows).sort().join("\n"));
    return 0;
  },
});

function setter(value: boolean): Command {
  return defineCommand({
    flags: configFlags,
    operands: [{ name: "feature", description: "Its name", required: true }],
    async run({ host, flags, operands: [given = ""] }) {
      checkFeatureName(given);
      if (flags.profile)
        throw new UserError(`This edits config.toml alone. Edit ${flags.profile}.config.toml by hand.`);
      const { name, hasEffect } = await threadlessAgent(host).request("feature/write", { name: given, enabled: value });
      print(`${value ? "Enabled" : "Disabled"} ${name} in config.toml.`);
      if (!hasEffect) printWarning(`Only Codex acts on ${name}. It changes nothing in codEx.`);
      return 0;
    },
  });
}

export const features = defineCommand({
  flags: configFlags,
  subcommands: {
    list: { description: "Show each feature, and whether it is on", load: async () => list },
    enable: { description: "Turn a feature on in config.toml", load: async () => setter(true) },
    disable: { description: "Turn a feature off in config.toml", load: async () => setter(false) },
  },
});
