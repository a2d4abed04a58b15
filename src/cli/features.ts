// `codex features`. A name that only Codex acts on is accepted, because the two share config.toml.

import { join } from "node:path";
import { isFeature } from "../config/features.ts";
import { findUnknownKey } from "../config/known-keys.ts";
import { readLayer } from "../config/layer.ts";
import { loadConfig } from "../config/load.ts";
import { currentFeatureName, SEARCH_FEATURES } from "../config/older-names.ts";
import { isTable, valueAt } from "../config/table.ts";
import { UserError } from "../host/errors.ts";
import { type Command, defineCommand } from "./command.ts";
import { columns, print, tell } from "./output.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

export function checkFeatureName(given: string): void {
  const name = currentFeatureName(given);
  if (isFeature(name) || !findUnknownKey(["features", name], true)) return;
  throw new UserError(`There is no feature "${name}". \`codex features list\` shows them.`);
}

const list = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const features = Object.entries(loadConfig(host, configRequest(flags)).features);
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
      const name = currentFeatureName(given);
      if (flags.profile)
        throw new UserError(`This edits config.toml alone. Edit ${flags.profile}.config.toml by hand.`);
      const saved = readLayer(join(host.codexHome, "config.toml"))?.values;
      // A feature that is a table of options keeps them.
      const keyPath = ["features", name, ...(isTable(valueAt(saved, ["features", name])) ? ["enabled"] : [])];
      await (await import("../config/edit.ts")).editConfig(host, [{ keyPath, value }]);
      print(`${value ? "Enabled" : "Disabled"} ${name} in config.toml.`);
      if (!isFeature(name) && !SEARCH_FEATURES.includes(name))
        tell(`warning: Only Codex acts on ${name}. It changes nothing in codEx.`);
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
