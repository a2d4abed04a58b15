// Plugins and their marketplaces. Loaded threads see each change from their next turn on.
import * as v from "valibot";
import {
  AddedMarketplace,
  type ListedPlugin,
  type PluginSource,
  UpgradedMarketplaces,
} from "../../protocol/extensions.ts";
import { text, texts } from "../../protocol/fields.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { absolutePath, few, hookEventFrom, maybeText, Nothing } from "../shapes.ts";

const Place = v.object({
  remoteMarketplaceName: v.nullish(v.never("codEx does not use OpenAI's remote marketplaces. Give marketplacePath")),
  marketplacePath: absolutePath,
  pluginName: text,
});
const entries = v.array(v.looseObject({}));
const INSTALL_POLICIES = ["NOT_AVAILABLE", "INSTALLED_BY_DEFAULT"];

function sourceFrom(given: PluginSource): object {
  if (given.source === "local") return { type: "local", path: given.path };
  if (given.source === "npm")
    return { type: "npm", package: given.package, version: given.version ?? null, registry: given.registry ?? null };
  return { type: "git", url: given.url, path: given.path ?? null, refName: given.ref ?? null, sha: given.sha ?? null };
}

function summaryFrom({
  pluginId,
  marketplaceName: _,
  description: _description,
  version,
  source,
  installPolicy,
  ...rest
}: ListedPlugin) {
  return {
    ...{ ...rest, id: pluginId, localVersion: version, source: sourceFrom(source), availability: "AVAILABLE" },
    installPolicy: INSTALL_POLICIES.includes(installPolicy) ? installPolicy : "AVAILABLE",
    ...{ version: null, remotePluginId: null, shareContext: null, installedAt: null, installPolicySource: null },
    ...{ disabledReason: null, eligiblePlanTypes: null, mustShowInstallationInterstitial: null },
  };
}

const listing = (isWanted: (plugin: ListedPlugin, suggested: string[]) => boolean) =>
  method({
    params: v.object({
      cwds: v.nullish(few(absolutePath), []),
      marketplaceKinds: v.nullish(texts, ["local"]),
      installSuggestionPluginNames: v.nullish(texts, []),
    }),
    result: v.object({ marketplaces: entries, marketplaceLoadErrors: entries, featuredPluginIds: texts }),
    async run({ cwds, marketplaceKinds, installSuggestionPluginNames: suggested }, { hub }) {
      const { catalogs, warnings } = await hub.agent.request("plugin/catalogs", { config: {}, folders: cwds });
      const marketplaces = (marketplaceKinds.includes("local") ? catalogs : []).flatMap(
        ({ name, path, displayName, plugins }) => {
          const wanted = plugins.filter((plugin) => isWanted(plugin, suggested)).map(summaryFrom);
          return wanted.length > 0
            ? { name, path, interface: displayName === null ? null : { displayName }, plugins: wanted }
            : [];
        },
      );
      // Each message names its own file.
      const marketplaceLoadErrors = warnings.map((message) => ({ marketplacePath: hub.host.codexHome, message }));
      return { marketplaces, marketplaceLoadErrors, featuredPluginIds: [] };
    },
  });

async function applied<T>(hub: ClientHub, change: Promise<T>): Promise<T> {
  const result = await change;
  await hub.agent.request("config/defaults/update", {});
  hub.notify("skills/changed", {});
  return result;
}

export const PLUGIN_METHODS: Methods = {
  "plugin/list": listing(() => true),
  "plugin/installed": listing(({ installed, name }, suggested) => installed || suggested.includes(name)),
  "plugin/read": method({
    params: Place,
    result: v.object({
      plugin: v.looseObject({ marketplaceName: text, skills: entries, hooks: entries, mcpServers: texts }),
    }),
    async run({ marketplacePath, pluginName }, { hub }) {
      const { plugin, skills, hooks, mcpServers } = await hub.agent.request("plugin/catalog/read", {
        config: {},
        marketplacePath,
        pluginName,
      });
      const { marketplaceName, description } = plugin;
      return {
        plugin: {
          ...{ marketplaceName, marketplacePath, description, mcpServers, summary: summaryFrom(plugin) },
          skills: skills.map(({ name, description, path, enabled }) => ({
            name,
            description,
            path,
            enabled,
            shortDescription: null,
            interface: null,
          })),
          hooks: hooks.map(({ key, eventName }) => ({ key, eventName: hookEventFrom(eventName) })),
          ...{ apps: [], appTemplates: [], shareUrl: null, scheduledTasks: null, onboardingSkill: null },
        },
      };
    },
  }),
  "plugin/install": method({
    params: Place,
    result: v.object({ authPolicy: text, appsNeedingAuth: entries }),
    async run({ marketplacePath, pluginName }, { hub }) {
      const { authPolicy } = await applied(
        hub,
        hub.agent.request("plugin/catalog/install", { config: {}, marketplacePath, pluginName }),
      );
      return { authPolicy, appsNeedingAuth: [] };
    },
  }),
  "plugin/uninstall": method({
    params: v.object({ pluginId: text }),
    result: Nothing,
    run: async (params, { hub }) => void (await applied(hub, hub.agent.request("plugin/uninstall", params))),
  }),

  "marketplace/add": method({
    params: v.object({ source: text, refName: maybeText, sparsePaths: v.nullish(texts) }),
    result: AddedMarketplace,
    run: ({ source, refName, sparsePaths }, { hub }) =>
      hub.agent.request("marketplace/add", {
        config: {},
        source,
        ref: refName ?? undefined,
        sparsePaths: sparsePaths?.length ? sparsePaths : undefined,
      }),
  }),
  "marketplace/remove": method({
    params: v.object({ marketplaceName: text }),
    result: v.object({ marketplaceName: text, installedRoot: maybeText }),
    run: async ({ marketplaceName }, { hub }) => ({
      marketplaceName,
      installedRoot: await hub.agent.request("marketplace/remove", { config: {}, marketplaceName }),
    }),
  }),
  "marketplace/upgrade": method({
    params: v.object({ marketplaceName: maybeText }),
    result: UpgradedMarketplaces,
    run: ({ marketplaceName }, { hub }) =>
      applied(
        hub,
        hub.agent.request("marketplace/upgrade", { config: {}, marketplaceName: marketplaceName ?? undefined }),
      ),
  }),
};
