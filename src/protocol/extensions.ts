// Skills, hooks and plugins as a front end sees them. The shapes follow the app server's.
import * as v from "valibot";
import { flag, jsonObject, number, text, texts } from "./fields.ts";

/** How a client shows a skill. The icons are absolute paths inside the skill's `assets` folder. */
export type SkillInterface = v.InferOutput<typeof SkillInterface>;
const SkillInterface = v.object(
  v.entriesFromList(
    ["displayName", "shortDescription", "iconSmall", "iconLarge", "brandColor", "defaultPrompt"],
    v.optional(text),
  ),
);

export type Skill = v.InferOutput<typeof Skill>;
export const Skill = v.object({
  /** A plugin's skills are named `PLUGIN:SKILL`. */
  name: text,
  description: text,
  shortDescription: v.optional(text),
  interface: v.optional(SkillInterface),
  /** The path of its SKILL.md, with links resolved. */
  path: text,
  scope: v.picklist(["repo", "user", "system", "admin"]),
  pluginId: v.nullable(text),
  enabled: flag,
  /** This is false when the model is not told of the skill, so that only `$name` brings it in. */
  isListed: flag,
});

export type HookEvent = v.InferOutput<typeof HookEvent>;
const HookEvent = v.picklist([
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PreCompact",
  "PostCompact",
  "SubagentStart",
  "SubagentStop",
  "Stop",
  "Interrupt",
  "SessionEnd",
]);

export type Hook = v.InferOutput<typeof Hook>;
export const Hook = v.object({
  /** The key names the hook under `[hooks.state]`. */
  key: text,
  eventName: HookEvent,
  matcher: v.nullable(text),
  /** The shell runs this. If there is an `mcpCall`, that runs instead, and this only describes it. */
  command: text,
  mcpCall: v.nullable(v.object({ server: text, tool: text, input: jsonObject })),
  /** Context of more tokens than this goes to a file. 0 is no limit. */
  contextLimit: number,
  timeoutSec: number,
  /** Nothing waits for the hook, so it can block nothing. */
  async: flag,
  statusMessage: v.nullable(text),
  /** The file or the flag that declares it. */
  sourcePath: text,
  pluginId: v.nullable(text),
  /** What it is given beyond the usual variables. */
  env: v.record(text, text),
  enabled: flag,
  /** What `trusted_hash` must be for it to run. */
  currentHash: text,
  trustStatus: v.picklist(["managed", "trusted", "untrusted", "modified"]),
});

export type HookRun = v.InferOutput<typeof HookRun>;
export const HookRun = v.object({ id: text, eventName: HookEvent, statusMessage: v.nullable(text) });

export type PluginSource = v.InferOutput<typeof PluginSource>;
export const PluginSource = v.variant("source", [
  v.object({ source: v.literal("local"), path: text }),
  v.object({
    source: v.picklist(["git-subdir", "url"]),
    url: text,
    ...v.entriesFromList(["path", "ref", "sha"], v.optional(text)),
  }),
  v.object({ source: v.literal("npm"), package: text, version: v.optional(text), registry: v.optional(text) }),
]);

/** `pluginId` is `NAME@MARKETPLACE`. */
export type PluginName = v.InferOutput<typeof PluginName>;
export const PluginName = v.object({ pluginId: text, name: text, marketplaceName: text });

export type PluginOffer = v.InferOutput<typeof PluginOffer>;
export const PluginOffer = v.object({
  ...PluginName.entries,
  version: v.nullable(text),
  description: v.nullable(text),
  installed: flag,
  enabled: flag,
  /** The source is null once the marketplace no longer lists the plugin. */
  source: v.nullable(PluginSource),
  installPolicy: text,
});

/** `interface` is how the manifest asks to be shown, with absolute paths to its pictures. */
export type ListedPlugin = v.InferOutput<typeof ListedPlugin>;
export const ListedPlugin = v.object({
  ...PluginOffer.entries,
  source: PluginSource,
  authPolicy: text,
  keywords: texts,
  interface: v.nullable(jsonObject),
});

/** `path` is that of the marketplace's file. It is null for installed plugins whose marketplace has gone. */
export type PluginCatalog = v.InferOutput<typeof PluginCatalog>;
export const PluginCatalog = v.object({
  name: text,
  path: v.nullable(text),
  displayName: v.nullable(text),
  plugins: v.array(ListedPlugin),
});
export const CatalogPlace = { marketplacePath: text, pluginName: text };

/** The parts are known once the plugin is on this machine. */
export const PluginContents = v.object({
  plugin: ListedPlugin,
  skills: v.array(Skill),
  hooks: v.array(Hook),
  mcpServers: texts,
});

export type InstalledCopy = v.InferOutput<typeof InstalledCopy>;
export const InstalledCopy = v.object({ ...PluginName.entries, version: text, installedPath: text });

/** `source` is a folder, `owner/repo[@ref]` or a Git URL. */
export type MarketplaceRequest = v.InferOutput<typeof MarketplaceRequest>;
export const MarketplaceRequest = v.object({ source: text, ref: v.optional(text), sparsePaths: v.optional(texts) });

export const ListedMarketplace = v.object({
  name: text,
  root: text,
  marketplaceSource: v.optional(v.object({ sourceType: text, source: text })),
});

export type AddedMarketplace = v.InferOutput<typeof AddedMarketplace>;
export const AddedMarketplace = v.object({ marketplaceName: text, installedRoot: text, alreadyAdded: flag });

export type UpgradedMarketplaces = v.InferOutput<typeof UpgradedMarketplaces>;
export const UpgradedMarketplaces = v.object({
  selectedMarketplaces: texts,
  upgradedRoots: texts,
  errors: v.array(v.object({ marketplaceName: text, message: text })),
});
