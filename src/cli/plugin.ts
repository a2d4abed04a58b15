// `codex plugin`: installs plugins from marketplaces, and manages those. The JSON is shaped as Codex's is.

import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/load.ts";
import { listMarketplaces, listPlugins, refuseRemote } from "../extensions/plugins/catalog.ts";
import { installPlugin, uninstallPlugin } from "../extensions/plugins/install.ts";
import { addMarketplace, removeMarketplace, upgradeMarketplaces } from "../extensions/plugins/marketplaces.ts";
import type { PluginOffer } from "../protocol/extensions.ts";
import {
  type Command,
  defineCommand,
  type Flags,
  type FlagValues,
  type Invocation,
  type Operand,
  type Subcommand,
  UsageError,
} from "./command.ts";
import { columns, print, printJson, tell } from "./output.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

interface Report {
  json: unknown;
  lines: string[];
  warnings?: string[];
  failed?: boolean;
}

const usualFlags = { json: { type: "boolean", description: "Print JSON" }, ...configFlags } as const satisfies Flags;

function action<const F extends Flags>(
  description: string,
  flags: F,
  operands: Operand[],
  act: (invocation: Invocation<F>, config: Config) => Promise<Report>,
): Subcommand {
  async function run(invocation: Invocation<Flags>): Promise<number> {
    const usual = invocation.flags as FlagValues<typeof usualFlags>;
    const config = loadConfig(invocation.host, configRequest(usual));
    const { json, lines, warnings = [], failed } = await act(invocation as Invocation<F>, config);
    for (const warning of warnings) tell(`${failed ? "error" : "warning"}: ${warning}`);
    if (usual.json) printJson(json, 2);
    else for (const line of lines) print(line);
    return failed ? 1 : 0;
  }
  return { description, load: async () => ({ flags: { ...flags, ...usualFlags }, operands, run }) };
}

function rowOf({ pluginId, installed, enabled, version, description }: PluginOffer): string[] {
  const status = installed ? `installed, ${enabled ? "enabled" : "disabled"}` : "not installed";
  return [pluginId, status, version ?? "", description?.split("\n")[0] ?? ""];
}

function idOf({ flags: { marketplace }, operands: [given = ""] }: Invocation<typeof whichMarketplace>): string {
  if (marketplace === undefined || given.endsWith(`@${marketplace}`)) return given;
  if (given.includes("@")) throw new UsageError(`${given} and --marketplace ${marketplace} disagree.`);
  return `${given}@${marketplace}`;
}

const whichMarketplace = {
  marketplace: { type: "string", short: "m", valueHint: "name", description: "The marketplace" },
} as const satisfies Flags;
const whichPlugin = [{ name: "plugin", description: "PLUGIN@MARKETPLACE", required: true }];

const marketplace = defineCommand({
  flags: configFlags,
  subcommands: {
    add: action(
      "Add a marketplace",
      {
        ref: { type: "string", valueHint: "ref", description: "The branch, tag or commit" },
        sparse: { type: "string", multiple: true, valueHint: "path", description: "Check out only this folder" },
      },
      [{ name: "source", description: "A folder, owner/repo[@ref] or a Git URL", required: true }],
      async ({ host, flags, operands: [source = ""] }, config) => {
        const json = await addMarketplace(host, config, { source, ref: flags.ref, sparsePaths: flags.sparse });
        const verb = json.alreadyAdded ? "was already added" : "is added";
        return { json, lines: [`The marketplace ${json.marketplaceName} ${verb}: ${json.installedRoot}`] };
      },
    ),
    list: action("List the marketplaces", {}, [], async ({ host }, config) => {
      const warnings: string[] = [];
      const marketplaces = listMarketplaces(host, config, warnings).map(({ name, root, origin }) => {
        return { name, root, marketplaceSource: origin && { sourceType: origin.source_type, source: origin.source } };
      });
      const lines = columns(marketplaces.map(({ name, root }) => [name, root]));
      return { json: { marketplaces }, lines: lines[0] ? lines : ["There are no marketplaces."], warnings };
    }),
    upgrade: action(
      "Fetch Git marketplaces, and refresh the plugins installed from them",
      {},
      [{ name: "name", description: "Only this one" }],
      async ({ host, operands: [name] }, config) => {
        const json = await upgradeMarketplaces(host, config, name);
        const warnings = json.errors.map(({ marketplaceName, message }) => `${marketplaceName}: ${message}`);
        const lines = [
          `Upgraded ${json.upgradedRoots.length} of ${json.selectedMarketplaces.length} Git marketplaces.`,
        ];
        return { json, lines, warnings, failed: warnings.length > 0 };
      },
    ),
    remove: action(
      "Remove a marketplace; its installed plugins stay",
      {},
      [{ name: "name", description: "The marketplace", required: true }],
      async ({ host, operands: [name = ""] }, config) => {
        const installedRoot = await removeMarketplace(host, config, name);
        return { json: { marketplaceName: name, installedRoot }, lines: [`The marketplace ${name} is removed.`] };
      },
    ),
  },
});

export const plugin: Command = defineCommand({
  flags: configFlags,
  subcommands: {
    add: action("Install a plugin, or install it afresh", whichMarketplace, whichPlugin, async (invocation, config) => {
      const json = await installPlugin(invocation.host, config, idOf(invocation));
      return { json, lines: [`${json.pluginId} is installed in ${json.installedPath}`] };
    }),
    list: action(
      "List the plugins",
      { ...whichMarketplace, available: { type: "boolean", description: "In JSON, add those not installed" } },
      [],
      async ({ host, flags }, config) => {
        refuseRemote(flags.marketplace);
        const warnings: string[] = [];
        const all = listPlugins(host, config, warnings);
        const shown = all.filter(({ marketplaceName }) => marketplaceName === (flags.marketplace ?? marketplaceName));
        const installed = shown.filter((plugin) => plugin.installed);
        const available = flags.available ? shown.filter((plugin) => !plugin.installed) : [];
        const lines = shown[0] ? columns(shown.map(rowOf)) : ["There are no plugins. See codex plugin marketplace."];
        return { json: { installed, available }, lines, warnings };
      },
    ),
    remove: action("Remove a plugin", whichMarketplace, whichPlugin, async (invocation) => {
      const json = await uninstallPlugin(invocation.host, idOf(invocation));
      return { json, lines: [`${json.pluginId} is removed.`] };
    }),
    marketplace: { description: "Manage the sources of plugins", load: async () => marketplace },
  },
});
