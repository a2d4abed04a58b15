// What Codex has and codEx lacks, each as one line, such as `flag exec --json`.
import { builtInFlags, lookUp } from "../../src/cli/parse.ts";
import { root } from "../../src/cli/root.ts";
import { BUNDLED_MODELS } from "../../src/model/catalog/bundled-models.ts";
import { METHODS } from "../../src/server/methods/index.ts";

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

export async function gapsTo(codex) {
  const models = (await codex.models()).filter((slug) => !BUNDLED_MODELS.some((model) => model.slug === slug));
  const methods = (await codex.methods()).filter((method) => !Object.hasOwn(METHODS, method));
  return [
    ...(await commandGaps(codex, [], root)),
    ...models.map((slug) => `model ${slug}`),
    ...methods.map((method) => `method ${method}`),
  ];
}
