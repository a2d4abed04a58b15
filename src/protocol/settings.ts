// How a front end asks for a configuration, and what it is told of one.
import * as v from "valibot";
import { GRANULAR_APPROVAL, TUI_RENDERING, TUI_SETTINGS } from "./choices.ts";
import { flag, json, jsonObject, text, texts } from "./fields.ts";

export type ApprovalPolicy = v.InferOutput<typeof ApprovalPolicy>;
export const ApprovalPolicy = v.union([
  v.picklist(["untrusted", "on-request", "never"]),
  v.object({ granular: v.object(GRANULAR_APPROVAL) }),
]);

/** What is asked for beyond the files. As a change to a thread's settings, what it leaves out stays as it is. */
export type ConfigRequest = v.InferOutput<typeof ConfigRequest>;
export const ConfigRequest = v.partial(
  v.object({
    /** The thread's folder, relative to the host's. */
    cwd: text,
    /** `-p NAME`. */
    profile: text,
    /** `-c KEY=VALUE`, in order. */
    overrides: texts,
    /** Keys of config.toml that dedicated flags such as `-m` set. They win over every layer, and `null` unsets one. */
    flags: jsonObject,
    /** `--add-dir`, relative to the host's folder. */
    addDirs: texts,
    /** Nobody is there to ask, so the approval policy is `never`, unless a model reviews the requests. */
    unattended: flag,
    /** The approval policy is `untrusted`, which config.toml cannot name. */
    untrusted: flag,
    /** These take the place of the system prompt. */
    instructions: text,
    /** A client's own instructions for a mode, which take the place of the built-in ones. */
    modeInstructions: v.partial(v.object({ default: text, plan: text })),
    /** More folders that hold skills of the user's. */
    skillRoots: texts,
    /** These features are on or off unless a layer of config says otherwise. */
    featureDefaults: v.record(text, flag),
    strict: flag,
    /** Hooks run even if the person has not trusted them. */
    bypassHookTrust: flag,
    ignoreUserConfig: flag,
    ignoreRules: flag,
  }),
);

/** In `plan` the model explores, asks and proposes, and changes nothing. */
export type CollaborationMode = v.InferOutput<typeof CollaborationMode>;
export const CollaborationMode = v.picklist(["default", "plan"]);

/** The `[tui]` table, with its defaults filled in. `keymap` is as written: by context, then by action. */
export type TuiSettings = v.InferOutput<typeof TuiSettings>;
const TuiSettings = v.object({ ...TUI_SETTINGS, rendering: v.object(TUI_RENDERING), keymap: jsonObject });

export type ConfigView = v.InferOutput<typeof ConfigView>;
export const ConfigView = v.object({
  cwd: text,
  projectRoot: text,
  isRepository: flag,
  trust: v.nullable(v.picklist(["trusted", "untrusted"])),
  /** The model that is configured by name, if one is. */
  model: v.nullable(text),
  tui: TuiSettings,
  /** The notices that the person has seen. */
  notice: v.object({ model_migrations: v.record(text, text) }),
  features: v.record(text, flag),
  /** The layers, lowest first, with the keys that each sets. Values are left out, since any could be a secret. */
  layers: v.array(v.object({ source: text, keys: texts })),
});

/** An edit sets one key of the user's config.toml, or with `null` removes it. */
export type ConfigEdit = v.InferOutput<typeof ConfigEdit>;
export const ConfigEdit = v.object({ keyPath: v.pipe(texts, v.nonEmpty()), value: json });
