// Reads a profile from AWS's shared files. Nothing here asks a server for credentials, least of all an instance's.
import { join } from "node:path";
import { parseINI } from "confbox/ini";
import * as v from "valibot";
import { readTextIfPresent } from "../../../host/files.ts";
import type { Host } from "../../../host/host.ts";
import { maybe } from "../../../host/lenient.ts";
import { expandHome } from "../../../host/paths.ts";

const text = maybe(v.pipe(v.string(), v.nonEmpty()));

const Profile = v.object({
  region: text,
  aws_access_key_id: text,
  aws_secret_access_key: text,
  aws_session_token: text,
  role_arn: text,
});
export type Profile = v.InferOutput<typeof Profile>;

/** The parser takes a dot in a section's name for nesting. */
function sectionOf(path: string, name: string): object | undefined {
  const inner = (table: object | undefined, key: string): object | undefined => {
    const value: unknown = table && Reflect.get(table, key);
    return typeof value === "object" && value !== null ? value : undefined;
  };
  return name.split(".").reduce(inner, parseINI<object>(readTextIfPresent(path) ?? ""));
}

/** Returns undefined if neither file has the profile. The credentials file wins over the config file. */
export function readProfile(name: string, { env, home }: Host): Profile | undefined {
  const pathOf = (given: string | undefined, usual: string) =>
    given ? expandHome(given, home) : join(home, ".aws", usual);
  const config = pathOf(env.AWS_CONFIG_FILE, "config");
  const sections = [
    name === "default" ? sectionOf(config, name) : undefined,
    sectionOf(config, `profile ${name}`),
    sectionOf(pathOf(env.AWS_SHARED_CREDENTIALS_FILE, "credentials"), name),
  ];
  // AWS's own tools take a key in any case.
  const entries = sections
    .flatMap((section) => Object.entries(section ?? {}))
    .map(([key, value]) => [key.toLowerCase(), value]);
  return sections.some(Boolean) ? v.parse(Profile, Object.fromEntries(entries)) : undefined;
}
