// What a folder offers: its files, its changes, and the skills, hooks and MCP servers that apply there.
import { basename, resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { isInside } from "../../host/paths.ts";
import { type Hook, Skill } from "../../protocol/extensions.ts";
import { text } from "../../protocol/fields.ts";
import { REQUESTS } from "../../protocol/requests.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Nothing, pageOf } from "../shapes.ts";

const Folders = v.object({ cwds: v.nullish(v.array(text)) });
const entries = v.array(v.looseObject({}));
const CONNECTION = { disabled: "disabled", starting: "starting", ready: "connected", failed: "failed" };

async function inEach<T>(
  hub: ClientHub,
  { cwds }: v.InferOutput<typeof Folders>,
  list: (config: ConfigRequest) => Promise<T>,
) {
  const folders = (cwds?.length ? cwds : ["."]).map((cwd) => resolve(hub.host.cwd, cwd));
  return { data: await Promise.all(folders.map(async (cwd) => ({ cwd, ...(await list({ cwd })) }))) };
}

function hookFrom({ host }: ClientHub, { mcpCall, env: _, ...hook }: Hook, displayOrder: number) {
  const { eventName, sourcePath, pluginId, trustStatus } = hook;
  const isManaged = trustStatus === "managed";
  const written = sourcePath.startsWith("-")
    ? "sessionFlags"
    : isInside(sourcePath, host.codexHome)
      ? "user"
      : "project";
  return {
    ...hook,
    ...(mcpCall ? { handlerType: "mcpTool", server: mcpCall.server, tool: mcpCall.tool } : { handlerType: "command" }),
    eventName: eventName.replace(/^./, (first) => first.toLowerCase()),
    sourcePath: resolve(host.cwd, sourcePath),
    source: pluginId ? "plugin" : isManaged ? "system" : written,
    isManaged,
    displayOrder,
  };
}

/** Some requests need a thread's shell or servers, so this opens a thread that is never stored. */
async function withThread<T>(
  { agent }: ClientHub,
  config: ConfigRequest,
  use: (threadId: string) => Promise<T>,
): Promise<T> {
  const { id: threadId } = await agent.request("thread/start", { config, ephemeral: true });
  return use(threadId).finally(() => agent.request("thread/unsubscribe", { threadId }));
}

export const WORKSPACE_METHODS: Methods = {
  "skills/list": method({
    params: Folders,
    result: v.object({ data: v.array(v.object({ cwd: text, skills: v.array(Skill), errors: entries })) }),
    run: (params, { hub }) =>
      inEach(hub, params, async (config) => {
        const { skills, warnings } = await hub.agent.request("skills/list", { config });
        const errors = warnings.map((message) => ({ path: config.cwd, message }));
        return { skills, errors };
      }),
  }),
  "skills/config/write": method({
    params: v.object({ name: maybeText, path: maybeText, enabled: v.boolean() }),
    result: v.object({ effectiveEnabled: v.boolean() }),
    async run({ name, path, enabled }, { hub }) {
      const configs = [{}, ...hub.loaded.values().map(({ info }) => info.config)];
      for (const config of configs) {
        const { skills } = await hub.agent.request("skills/list", { config });
        const skill = skills.find((it) => (path ? it.path === path : it.name === name));
        if (!skill) continue;
        await hub.agent.request("skills/config/write", { config, name: skill.name, path: skill.path, enabled });
        return { effectiveEnabled: enabled };
      }
      throw new UserError(`There is no skill ${path ?? name}.`);
    },
  }),
  "hooks/list": method({
    params: Folders,
    result: v.object({ data: v.array(v.object({ cwd: text, hooks: entries, warnings: v.array(text) })) }),
    run: (params, { hub }) =>
      inEach(hub, params, async (config) => {
        const { hooks, warnings } = await hub.agent.request("hooks/list", { config });
        return { hooks: hooks.map((hook, index) => hookFrom(hub, hook, index)), warnings, errors: [] };
      }),
  }),

  "mcpServerStatus/list": method({
    params: v.object({ threadId: maybeText }),
    result: pageOf(v.looseObject({ name: text, runtimeStatus: text, tools: v.record(text, v.unknown()) })),
    async run({ threadId }, { hub }) {
      const list = (threadId: string) => hub.agent.request("mcpServerStatus/list", { threadId });
      const started = (threadId: string) =>
        hub.agent.request("config/mcpServer/reload", { threadId }).then(() => list(threadId));
      const servers = await (threadId ? list(threadId) : withThread(hub, {}, started));
      const data = servers.map(({ name, status, error, tools }) => ({
        name,
        runtimeStatus: CONNECTION[status],
        toolsError: error,
        tools: Object.fromEntries(tools.map((tool) => [tool.name, { ...tool, inputSchema: {} }])),
        resources: [],
        resourceTemplates: [],
        authStatus: "unknown",
      }));
      return { data, nextCursor: null };
    },
  }),
  "config/mcpServer/reload": method({
    params: Nothing,
    result: Nothing,
    async run(_, { hub: { agent, loaded } }) {
      await Promise.all(loaded.keys().map((threadId) => agent.request("config/mcpServer/reload", { threadId })));
      return {};
    },
  }),

  fuzzyFileSearch: method({
    params: v.object({ query: text, roots: v.array(text) }),
    result: v.object({ files: v.array(v.looseObject({ root: text, path: text, score: v.number() })) }),
    async run({ query, roots }, { hub }) {
      const search = async (root: string) =>
        (await hub.agent.request("fuzzyFileSearch", { cwd: root, query })).map(
          ({ path, isFolder, indices }, rank, all) => {
            const match_type = isFolder ? "directory" : "file";
            return { root, path, indices, match_type, file_name: basename(path), score: all.length - rank };
          },
        );
      return { files: (await Promise.all(roots.map(search))).flat() };
    },
  }),
  gitDiffToRemote: method({
    params: v.object({ cwd: text }),
    result: REQUESTS["diff/toRemote"].result,
    run: ({ cwd }, { hub }) => withThread(hub, { cwd }, (threadId) => hub.agent.request("diff/toRemote", { threadId })),
  }),
};
