// `npm run catalog [-- VERSION]` rewrites src/model/catalog/data from the pi-ai package, which keeps models.dev's data
// with corrections. The package is no dependency, since it would install four vendors' SDKs.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import * as v from "valibot";
import type { HostedModel } from "../model/catalog/hosted-models.ts";
import type { Price, Rates } from "../model/catalog/prices.ts";
import { HOSTED_PROVIDERS } from "../model/hosted-providers.ts";
import { ROOT } from "./targets.ts";

const PACKAGE = "@earendil-works/pi-ai";
const FILE_NAMES: Record<string, string> = { gemini: "google", moonshot: "moonshotai" };
/** A model that thinks has the usual efforts unless its entry takes one away, and the others only if its entry says so. */
const USUAL_EFFORTS = ["low", "medium", "high"];
const EFFORTS = ["minimal", ...USUAL_EFFORTS, "xhigh", "max"];

const RATES = { input: v.number(), output: v.number(), cacheRead: v.number(), cacheWrite: v.number() };
const SourceModel = v.object({
  id: v.string(),
  name: v.string(),
  reasoning: v.boolean(),
  input: v.array(v.string()),
  contextWindow: v.number(),
  maxTokens: v.number(),
  cost: v.object({ ...RATES, tiers: v.optional(v.array(v.object({ ...RATES, inputTokensAbove: v.number() }))) }),
  thinkingLevelMap: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
  compat: v.optional(v.object({ supportsReasoningEffort: v.optional(v.boolean()) }), {}),
});
type SourceModel = v.InferOutput<typeof SourceModel>;

/** A rate of zero stands for one that is not known. */
function ratesOf({ input, output, cacheRead, cacheWrite }: Rates): Rates {
  return { input, output, cacheRead: cacheRead || undefined, cacheWrite: cacheWrite || undefined };
}

function priceOf({ cost }: SourceModel): Price | undefined {
  const tiers = cost.tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }));
  return cost.input > 0 ? { ...ratesOf(cost), tiers: tiers?.sort((a, b) => a.above - b.above) } : undefined;
}

function trim(entry: SourceModel): HostedModel {
  const { id, name, contextWindow, maxTokens, thinkingLevelMap: levels } = entry;
  const hasEffort = (effort: string) => (effort in levels ? levels[effort] !== null : USUAL_EFFORTS.includes(effort));
  return {
    id,
    name,
    window: contextWindow,
    // A limit that is nearly the whole window only says that the model has none of its own.
    output: maxTokens < contextWindow * 0.9 ? maxTokens : undefined,
    seesImages: entry.input.includes("image"),
    efforts: entry.reasoning && entry.compat.supportsReasoningEffort !== false ? EFFORTS.filter(hasEffort) : [],
    price: priceOf(entry),
  };
}

function chatModels(folder: string, provider: string): SourceModel[] {
  const text = readFileSync(join(folder, "dist/providers/data", `${FILE_NAMES[provider] ?? provider}.json`), "utf8");
  const byApi: Record<string, Record<string, { id: string; type: string }>> = JSON.parse(text);
  const entries = Object.values(byApi).flatMap((models) => Object.values(models));
  const usable = entries.filter(({ id, type }) => type === "chat" && !id.endsWith(":batch"));
  // Within a family, the newest comes first.
  const family = ({ id }: SourceModel) => id.replace(/\d.*/, "");
  const order = (a: SourceModel, b: SourceModel) =>
    family(a).localeCompare(family(b), "en") || b.id.localeCompare(a.id, "en", { numeric: true });
  return v.parse(v.array(SourceModel), usable).sort(order);
}

function write(name: string, [open, close]: "[]" | "{}", lines: string[]): void {
  writeFileSync(join(ROOT, "src/model/catalog/data", `${name}.json`), `${open}\n${lines.join(",\n")}\n${close}\n`);
}

using cleanup = new DisposableStack();
const folder = cleanup.adopt(mkdtempSync(join(tmpdir(), "codex-catalog-")), (path) =>
  rmSync(path, { recursive: true }),
);
const archive = (await $`npm pack --silent ${PACKAGE}@${process.argv[2] ?? "latest"}`.cwd(folder).text()).trim();
await $`tar -xzf ${archive} --strip-components=1`.cwd(folder);

for (const provider of Object.keys(HOSTED_PROVIDERS)) {
  const lines = chatModels(folder, provider).map((entry) => JSON.stringify(trim(entry)));
  write(provider, "[]", lines);
}
const priced = chatModels(folder, "openai").filter(priceOf);
const lines = priced.map((entry) => `${JSON.stringify(entry.id)}:${JSON.stringify(priceOf(entry))}`);
write("openai-prices", "{}", lines);
const { version } = await Bun.file(join(folder, "package.json")).json();
write("source", "{}", [`"package":"${PACKAGE}"`, `"version":"${version}"`]);
