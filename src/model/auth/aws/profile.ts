// Reads a profile from AWS's shared files. Nothing here asks a server for credentials, least of all an instance's.
import { join } from "node:path";
import * as v from "valibot";
import { readDocumentIfPresent } from "../../../host/documents.ts";
import { UserError } from "../../../host/errors.ts";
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

const COMMENT = /(^|\s)[#;].*/;
const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/, "$2");

/**
 * Returns the keys of each section. A general INI parser will not do, since it gives one profile the keys of the next
 * if a comment follows the heading, and takes the indented settings of a service for the profile's own.
 */
function readSections(path: string): Map<string, [key: string, value: string][]> {
  const sections = new Map<string, [string, string][]>();
  let section: [string, string][] = [];
  let groupIndent = Infinity;
  for (const [index, written] of (readDocumentIfPresent(path, { mayBePipe: true }) ?? "").split("\n").entries()) {
    const line = written.replace(COMMENT, "").trim();
    const indent = written.search(/\S/);
    if (line.startsWith("[")) {
      const name = line.match(/^\[(.*?)\]/)?.[1]?.trim();
      if (name === undefined) throw new UserError(`${path}:${index + 1}: this heading lacks its closing bracket.`);
      const [, prefix = "", profile = ""] = name.match(/^(profile\s)?\s*(.*)/) ?? [];
      section = sections.getOrInsert(`${prefix && "profile "}${unquoted(profile)}`, []);
      groupIndent = Infinity;
    } else if (line && indent <= groupIndent) {
      const [, key = "", value = ""] = line.match(/^([^=:]*)[=:]\s*(.*)/) ?? [];
      // AWS's own tools take a key in any case.
      section.push([key.trim().toLowerCase(), unquoted(value)]);
      groupIndent = value ? Infinity : indent;
    }
  }
  return sections;
}

/** Returns undefined if neither file has the profile. The credentials file wins over the config file. */
export function readProfile(name: string, { env, home }: Host): Profile | undefined {
  const pathOf = (given: string | undefined, usual: string) =>
    given ? expandHome(given, home) : join(home, ".aws", usual);
  const config = readSections(pathOf(env.AWS_CONFIG_FILE, "config"));
  const sections = [
    name === "default" ? config.get(name) : undefined,
    config.get(`profile ${name}`),
    readSections(pathOf(env.AWS_SHARED_CREDENTIALS_FILE, "credentials")).get(name),
  ].filter((section) => section !== undefined);
  return sections.length > 0 ? v.parse(Profile, Object.fromEntries(sections.flat())) : undefined;
}
