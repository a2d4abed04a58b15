// `codex plugin`: installs plugins from marketplaces, and manages those. The JSON is shaped as Codex's is.

import { type ThreadlessAgent, threadlessAgent } from "../agent/threadless.ts";
import type { PluginOffer } from "../protocol/extensions.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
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
import { columns, print, printJson, printStderr } from "./output.ts";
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
  act: (invocation: Invocation<F>, agent: ThreadlessAgent, config: ConfigRequest) => Promise<Report>,
): Subcommand {
  async function run(invocation: Invocation<Flags>): Promise<number> {
    const usual = invocation.flags as FlagValues<typeof usualFlags>;
    const agent = threadlessAgent(invocation.host);
    const { json, lines, warnings = [], failed } = await act(invocation as Invocation<F>, agent, configRequest(usual));
    for (const warning of warnings) printStderr(`${failed ? "error" : "warning"}: ${warning}`);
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
      async ({ flags: { ref, sparse }, operands: [source = ""] }, agent, config) => {
        const json = await agent.request("marketplace/add", { config, source, ref, sparsePaths: sparse });
        const verb = json.alreadyAdded ? "was already added" : "is added";
        return { json, lines: [`The marketplace ${json.marketplaceName} ${verb}: ${json.installedRoot}`] };
      },
    ),
    list: action("List the marketplaces", {}, [], async (_, agent, config) => {
      const { marketplaces, warnings } = await agent.request("marketplace/list", { config });
      const lines = columns(marketplaces.map(({ name, root }) => [name, root]));
      return { json: { marketplaces }, lines: lines[0] ? lines : ["There are no marketplaces."], warnings };
    }),
    upgrade: action(
      "Fetch Git marketplaces, and refresh the plugins installed from them",
      {},
      [{ name: "name", description: "Only this one" }],
      async ({ operands: [marketplaceName] }, agent, config) => {
        const json = await agent.request("marketplace/upgrade", { config, marketplaceName });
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
      async ({ operands: [name = ""] }, agent, config) => {
        const installedRoot = await agent.request("marketplace/remove", { config, marketplaceName: name });
        return { json: { marketplaceName: name, installedRoot }, lines: [`The marketplace ${name} is removed.`] };
      },
    ),
  },
});

export const plugin: Command = defineCommand({
  flags: configFlags,
  subcommands: {
    add: action(
      "Install a plugin, or install it afresh",
      whichMarketplace,
      whichPlugin,
      async (call, agent, config) => {
        const json = await agent.request("plugin/install", { config, pluginId: idOf(call) });
        return { json, lines: [`${json.pluginId} is installed in ${json.installedPath}`] };
      },
    ),
    list: action(
      "List the plugins",
      { ...whichMarketplace, available: { type: "boolean", description: "In JSON, add those not installed" } },
      [],
      async ({ flags }, agent, config) => {
        const { plugins, warnings } = await agent.request("plugin/list", {
          config,
          marketplaceName: flags.marketplace,
        });
        const installed = plugins.filter((plugin) => plugin.installed);
        const available = flags.available ? plugins.filter((plugin) => !plugin.installed) : [];
        const lines = plugins[0]
          ? columns(plugins.map(rowOf))
          : ["There are no plugins. See codex plugin marketplace."];
        return { json: { installed, available }, lines, warnings };
      },
    ),
    remove: action("Remove a plugin", whichMarketplace, whichPlugin, async (call, agent, config) => {
      await agent.request("config/check", { config });
      const json = await agent.request("plugin/uninstall", { pluginId: idOf(call) });
      return { json, lines: [`${json.pluginId} is removed.`] };
    }),
    marketplace: { description: "Manage the sources of plugins", load: async () => marketplace },
  },
});
