// Which hosts sandboxed commands may reach, where the user or an administrator has asked for less than all of them.
import * as v from "valibot";
import type { Config, HostFilter } from "./config.ts";
import { networkTablesOf } from "./permissions.ts";
import { NETWORK_KEYS, NetworkSchema } from "./schema.ts";
import { isTable, table, valueAt } from "./table.ts";
import { parseLayers } from "./validate.ts";

const texts = v.optional(v.array(v.string()), []);

export const RequiredNetworkSchema = table({
  ...NETWORK_KEYS,
  allowed_domains: texts,
  denied_domains: texts,
  managed_allowed_domains_only: v.optional(v.boolean(), false),
});

type Network = v.InferOutput<typeof NetworkSchema>;
export type RequiredNetwork = v.InferOutput<typeof RequiredNetworkSchema>;

const FeatureSchema = v.object({ features: table({ network_proxy: NetworkSchema }) });

/** Each layer is read alone, so that `--enable network_proxy` does not replace the table in config.toml. */
function featureTables({ layers }: Config): Network[] {
  return layers
    .filter(({ values }) => isTable(valueAt(values, ["features", "network_proxy"])))
    .map((layer) => parseLayers(FeatureSchema, [layer]).features.network_proxy);
}

/** A later table overrules an earlier one on the same pattern. */
function patternsIn(tables: Network[], wanted: "allow" | "deny"): string[] {
  const decisions = new Map(tables.flatMap(({ domains }) => Object.entries(domains)));
  return [...decisions.keys()].filter((pattern) => decisions.get(pattern) === wanted);
}

export function hostFilterOf(config: Config, required: RequiredNetwork[]): HostFilter | undefined {
  const own = [...(config.features.network_proxy ? featureTables(config) : []), ...networkTablesOf(config)];
  const allowed = patternsIn(own, "allow");
  const denied = patternsIn(own, "deny");
  const onlyReads = [own.findLast(({ mode }) => mode), ...required].some((network) => network?.mode === "limited");
  const limitsHosts = onlyReads || denied.length > 0 || (allowed.length > 0 && !allowed.includes("*"));
  const isRequired = required.length > 0;
  if (!config.features.network_proxy && !limitsHosts && !isRequired) return undefined;
  const isFixed = required.some((network) => network.managed_allowed_domains_only);
  return {
    allowed: [
      ...(isFixed ? [] : allowed),
      ...patternsIn(required, "allow"),
      ...required.flatMap((network) => network.allowed_domains),
    ],
    denied: [...denied, ...patternsIn(required, "deny"), ...required.flatMap((network) => network.denied_domains)],
    onlyReads,
    isRequired,
    isFixed,
  };
}
