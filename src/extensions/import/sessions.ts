// Imports sessions as stored threads. A thread keeps its session's id, so not even a crash can lead to a second copy.
// Codex's own list of imports is read and kept up, so neither program repeats the other's.
import { readFileSync, statSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import * as v from "valibot";
import { loadConfig } from "../../config/load.ts";
import { UserError } from "../../host/errors.ts";
import { listFolder, writeAtomically } from "../../host/files.ts";
import { VERSION } from "../../host/identity.ts";
import { resolveLinks } from "../../host/paths.ts";
import { plural } from "../../host/plural.ts";
import { Secrets } from "../../host/secrets.ts";
import { newRolloutPath, rolloutFiles } from "../../rollout/files.ts";
import { lockThread } from "../../rollout/lock.ts";
import { FORMAT_VERSION } from "../../rollout/meta.ts";
import { storeName } from "../../rollout/names.ts";
import { storeRecord } from "../../rollout/records.ts";
import { RolloutWriter } from "../../rollout/writer.ts";
import { entryAt, orWarn } from "../entries.ts";
import { jsonLayer, type Scope, type Step } from "./scope.ts";
import { readSession } from "./session-file.ts";
import { recordsOf } from "./session-records.ts";
import { settingsOf, Variables } from "./settings.ts";

const SESSION_FILE = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;
const DAY_MS = 86_400_000;
const TITLE_LENGTH = 80;
const ImportRecords = v.optional(v.array(v.looseObject({ source_path: v.string() })), []);

export interface SessionSearch {
  maxSessionAgeDays?: number | null;
  maxSessions?: number | null;
  /** The paths of the sessions to take, however old or many they are. */
  names?: string[];
}

const importsFile = ({ host }: Scope): string => join(host.codexHome, "external_agent_session_imports.json");

function recordImport(scope: Scope, source: string, threadId: string, title: string): void {
  const layer = jsonLayer(importsFile(scope));
  const record = {
    source_path: resolveLinks(source),
    content_sha256: Bun.SHA256.hash(readFileSync(source), "hex"),
    imported_thread_id: threadId,
    imported_at: Math.floor(Date.now() / 1000),
    title,
  };
  const records = [...entryAt([layer], ["records"], ImportRecords), record];
  writeAtomically(layer.source, `${JSON.stringify({ ...layer.values, records }, null, 2)}\n`);
}

/** The session is read again here, so that a preview holds only one in memory at a time. */
async function importSession(scope: Scope, source: string, id: string, title: string, secrets: Secrets): Promise<void> {
  const { host } = scope;
  const { mtime } = statSync(source);
  const session = readSession(source);
  if (!session) throw new UserError(`${source} no longer holds a conversation.`);
  const began = new Date(session.items[0]?.timestamp ?? mtime);
  const meta = storeRecord("session_meta", {
    id,
    timestamp: began.toISOString(),
    cwd: session.cwd,
    originator: "claude_code_import",
    cli_version: VERSION,
    source: "cli",
    model_provider: loadConfig(host, { cwd: host.codexHome }).settings.model_provider,
    git: { branch: session.branch },
    format_version: FORMAT_VERSION,
  });
  const writer = new RolloutWriter(newRolloutPath(host.codexHome, id, began), lockThread(host.codexHome, id));
  try {
    writer.append([meta, ...recordsOf(session.items, secrets)]);
    writer.sync();
  } finally {
    writer.close();
  }
  // Threads are ordered by this time, and an old session must not become the one that `resume --last` opens.
  utimesSync(writer.path, mtime, mtime);
  await storeName(host, [], id, title);
  recordImport(scope, source, id, title);
}

function newSessionFiles(scope: Scope): { path: string; changedAt: number }[] {
  const folder = join(scope.claudeFolder, "projects");
  const recorded = entryAt([jsonLayer(importsFile(scope))], ["records"], ImportRecords);
  const paths = new Set(recorded.map(({ source_path }) => source_path));
  const ids = new Set(rolloutFiles(scope.host.codexHome).map(({ threadId }) => threadId));
  return listFolder(folder)
    .flatMap((project) =>
      (orWarn(scope.warnings, () => listFolder(join(folder, project))) ?? [])
        .filter((name) => SESSION_FILE.test(name) && !ids.has(basename(name, ".jsonl")))
        .map((name) => join(folder, project, name)),
    )
    .filter((path) => !paths.has(resolveLinks(path)))
    .map((path) => ({ path, changedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.changedAt - a.changedAt);
}

export async function planSessions(
  scope: Scope,
  { maxSessionAgeDays, maxSessions, names }: SessionSearch,
): Promise<Step[]> {
  if (scope.root) return [];
  const oldest = Date.now() - (maxSessionAgeDays ?? 30) * DAY_MS;
  const chosen = names && new Set(names);
  const claudesVariables = orWarn(scope.warnings, () => entryAt([settingsOf(scope)], ["env"], Variables)) ?? {};
  const steps = new Map<string, Step>();
  for (const { path, changedAt } of newSessionFiles(scope)) {
    if (!chosen && (changedAt < oldest || steps.size >= (maxSessions ?? 50))) break;
    const id = basename(path, ".jsonl");
    if (steps.has(id) || (chosen && !chosen.has(path))) continue;
    await pause();
    const session = orWarn(scope.warnings, () => readSession(path));
    if (!session) continue;
    const { cwd, damagedLines } = session;
    if (damagedLines.length > 0)
      scope.warnings.push(
        `${path}: ${plural(damagedLines.length, "damaged line")} left out, from line ${damagedLines[0]} on.`,
      );
    const secrets = new Secrets(cwd);
    for (const env of [scope.host.env, claudesVariables]) secrets.learn(env);
    const title = secrets.mask(session.title).replace(/\s+/g, " ").trim().slice(0, TITLE_LENGTH).toWellFormed();
    const apply = () => importSession(scope, path, id, title, secrets);
    steps.set(id, { name: path, source: path, target: id, session: { cwd, title }, apply });
  }
  return [...steps.values()];
}
