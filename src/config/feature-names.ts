// The names that features go by. One that only Codex acts on is accepted, because the two share config.toml.
import { UserError } from "../host/errors.ts";
import { isFeature } from "./features.ts";
import { findUnknownKey } from "./known-keys.ts";
import { currentFeatureName } from "./older-names.ts";

/** Returns the feature's current name. */
export function checkFeatureName(given: string): string {
  const name = currentFeatureName(given);
  if (isFeature(name) || !findUnknownKey(["features", name], true)) return name;
  throw new UserError(`There is no feature "${name}". \`codex features list\` shows them.`);
}
