// What a folder offers: its changes, and the skills and hooks that apply there.

import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { isInside } from "../../host/paths.ts";
import { type Hook, Skill } from "../../protocol/extensions.ts";
import { text } from "../../protocol/fields.ts";
import { REQUESTS } from "../../protocol/requests.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { absolutePath, few, hookEventFrom, maybeText, Nothing } from "../shapes.ts";
import { withThread } from "./lookup.ts";

const Folders = v.object({ cwds: v.nullish(few(text)) });
const entries = v.array(v.looseObject({}));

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
    eventName: hookEventFrom(eventName),
    sourcePath: resolve(host.cwd, sourcePath),
    source: pluginId ? "plugin" : isManaged ? "system" : written,
    isManaged,
    displayOrder,
  };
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
  "skills/extraRoots/set": method({
    params: v.object({ extraRoots: few(absolutePath) }),
    result: Nothing,
    async run({ extraRoots }, { hub }) {
      await hub.agent.request("config/defaults/update", { skillRoots: extraRoots });
      hub.notify("skills/changed", {});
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

  gitDiffToRemote: method({
    params: v.object({ cwd: text }),
    result: REQUESTS["diff/toRemote"].result,
    run: ({ cwd }, { hub }) => withThread(hub, { cwd }, (threadId) => hub.agent.request("diff/toRemote", { threadId })),
  }),
};
