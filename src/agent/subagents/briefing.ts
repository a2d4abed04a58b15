// What a model is told of its place in a team, and of the roles that it can hand out.
import type { Config } from "../../config/config.ts";
import type { Role } from "../../config/roles.ts";
import { teamVersion } from "../../tools/agents/contracts.ts";
import subagent from "../prompts/subagent.md" with { type: "text" };
import type { ThreadSettings } from "../thread/settings.ts";

const BUILT_IN: Role[] = [
  { name: "default", description: "Works as you do.", settings: {} },
  {
    name: "explorer",
    description: "Answers a question about the code.",
    settings: { developer_instructions: "Change nothing. Find the answer, and give it with its files and lines." },
  },
  { name: "worker", description: "Makes a change, in files that you name.", settings: {} },
];

export function rolesOf({ roles }: Config): Role[] {
  return [...BUILT_IN.filter(({ name }) => !roles.some((role) => role.name === name)), ...roles];
}

/** A gateway has hundreds of models, whose names would fill the prompt. */
const MOST_MODELS_OFFERED = 30;

/** The catalogue's models are on offer only where the thread's own model shows that the provider uses their names. */
export function modelsToOffer({ config, catalog, model }: ThreadSettings): string[] {
  const isCatalogued = catalog.some(({ slug }) => slug === model.slug);
  const listed = isCatalogued ? catalog.filter(({ visibility }) => visibility === "list") : [];
  const usual = config.settings.agents.default_subagent_model;
  return [
    ...new Set([
      ...listed.slice(0, MOST_MODELS_OFFERED).map(({ slug }) => slug),
      model.slug,
      ...(usual ? [usual] : []),
    ]),
  ];
}

export function describeTeam(settings: ThreadSettings): string | undefined {
  const { config, model, subagent: place } = settings;
  const leads = teamVersion(config, model) !== undefined;
  const roles = rolesOf(config).map(({ name, description = "" }) => `- ${name}: ${description}`);
  const paragraphs = [
    place?.path && `You are the sub-agent ${place.path}. ${subagent.trim()}`,
    leads && config.roles.length > 0 && ["Roles for `agent_type`:", ...roles].join("\n"),
    leads && `Models for \`spawn_agent\`, if the user asks for another: ${modelsToOffer(settings).join(", ")}.`,
  ];
  return paragraphs.filter(Boolean).join("\n\n") || undefined;
}
