// What Codex has and codEx lacks, each as one line, such as `flag exec --json`.
import { join } from "node:path";
import * as v from "valibot";
import { builtInFlags, lookUp } from "../../src/cli/parse.ts";
import { root } from "../../src/cli/root.ts";
import { BUNDLED_MODELS } from "../../src/model/catalog/bundled-models.ts";
import { ModelSchema } from "../../src/model/catalog/model-schema.ts";
import { METHODS } from "../../src/server/methods/index.ts";
import { EXECUTABLE } from "../support/box.ts";
import { startOffline } from "../support/offline.ts";
import { configGaps } from "./config-gaps.ts";

async function commandGaps(codex, path, entry) {
  const [theirs, ours] = await Promise.all([codex.command(path), entry.load()]);
  const flags = { ...ours.flags, ...builtInFlags };
  const gaps = theirs.flags
    .filter((flag) => !lookUp(flags, flag.slice(2)))
    .map((flag) => ["flag", ...path, flag].join(" "));
  for (const name of theirs.subcommands) {
    const [, inner] = lookUp(ours.subcommands ?? {}, name) ?? [];
    gaps.push(...(inner ? await commandGaps(codex, [...path, name], inner) : [["command", ...path, name].join(" ")]));
  }
  return gaps;
}

/** These hold Codex's prompts, which are not facts. */
const PROSE = ["base_instructions", "model_messages"];

const listed = (value) => (Array.isArray(value) ? value : [value]).map((each) => each?.effort ?? JSON.stringify(each));

function modelGaps(entry) {
  const bundled = BUNDLED_MODELS.find(({ slug }) => slug === entry.slug);
  if (!bundled) return `model ${entry.slug}`;
  const [theirs, ours] = [entry, bundled].map((model) => v.parse(ModelSchema, model));
  return Object.keys(entry).flatMap((fact) => {
    if (PROSE.includes(fact)) return [];
    if (!Object.hasOwn(ModelSchema.entries, fact)) return `fact ${fact}`;
    const [expected, actual] = [theirs, ours].map((model) => new Set(listed(model[fact] ?? null)));
    const lacked = [...expected.difference(actual)].map((value) => `model ${entry.slug} ${fact} has ${value}`);
    const surplus = [...actual.difference(expected)].map((value) => `model ${entry.slug} ${fact} lacks ${value}`);
    return Array.isArray(theirs[fact]) ? [...lacked, ...surplus] : lacked;
  });
}

async function offeredTools(program, slugs) {
  const script = join(import.meta.dir, "offered-tools.ts");
  return startOffline([script, program, ...slugs], { stdout: "pipe", stderr: "inherit" }).stdout.json();
}

/** A model that codEx lacks is a gap by itself, so only those that both have are compared. */
export async function toolGaps(codex) {
  const models = (await codex.models()).filter(({ slug }) => BUNDLED_MODELS.some((model) => model.slug === slug));
  const slugs = models.map(({ slug }) => slug);
  const [theirs, ours] = await Promise.all([codex.program, EXECUTABLE].map((program) => offeredTools(program, slugs)));
  const lacked = slugs.flatMap((slug) => theirs[slug].filter((name) => !ours[slug].includes(name)));
  return [...new Set(lacked)].map((name) => `tool ${name}`);
}

/** The gaps that Codex tells of without a turn. */
export async function declaredGaps(codex) {
  const methods = (await codex.methods()).filter((method) => !Object.hasOwn(METHODS, method));
  return [
    ...(await commandGaps(codex, [], root)),
    ...new Set((await codex.models()).flatMap(modelGaps)),
    ...methods.map((method) => `method ${method}`),
    ...(await configGaps(codex)),
  ];
}

export const gapsTo = async (codex) => (await Promise.all([declaredGaps(codex), toolGaps(codex)])).flat();
