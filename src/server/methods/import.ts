// Importing from Claude Code, in Codex's shapes. Codex groups the agent's entries by kind and project.

import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { text } from "../../protocol/fields.ts";
import {
  type ImportChoice,
  type ImportEntry,
  ImportKind,
  type ImportOutcome,
  ImportRecord,
  ImportSearch,
} from "../../protocol/import.ts";
import type { ClientHub } from "../hub.ts";
import { type Call, type Methods, method } from "../method.ts";
import { maybeText } from "../shapes.ts";

const Named = v.optional(v.array(v.object({ name: text })), []);
const Details = v.object({
  plugins: v.optional(v.array(v.unknown()), []),
  skills: Named,
  sessions: v.optional(v.array(v.object({ path: text, cwd: text, title: maybeText })), []),
  mcpServers: Named,
  hooks: Named,
  subagents: Named,
  commands: Named,
});
const Item = v.object({ itemType: ImportKind, description: text, cwd: maybeText, details: v.nullish(Details) });
type Item = v.InferOutput<typeof Item>;

/** The list in `details` that names the entries of each kind. */
const LISTS: Partial<Record<ImportKind, "skills" | "mcpServers" | "hooks" | "subagents" | "commands">> = {
  SKILLS: "skills",
  MCP_SERVER_CONFIG: "mcpServers",
  HOOKS: "hooks",
  SUBAGENTS: "subagents",
  COMMANDS: "commands",
};

/** Codex takes any source that it does not know for Claude Code. */
const isClaudeCode = (source: string | null | undefined): boolean => source?.toLowerCase() !== "cursor";

function itemOf(entries: ImportEntry[]): Item {
  const { itemType, cwd } = entries[0] as ImportEntry;
  const list = LISTS[itemType];
  const sessions = entries.flatMap(({ source, session }) => (session ? { path: source, ...session } : []));
  const named = list ? { [list]: entries.map(({ name }) => ({ name })) } : {};
  const what = sessions.length > 0 ? "recent sessions" : entries.map(({ name }) => name).join(", ");
  const details = list || sessions.length > 0 ? v.parse(Details, { ...named, sessions }) : null;
  return { itemType, description: `Import ${what} from Claude Code`, cwd, details };
}

function choiceOf({ itemType, cwd, details }: Item): ImportChoice {
  const list = LISTS[itemType];
  const names =
    itemType === "SESSIONS"
      ? details?.sessions.map(({ path }) => path)
      : list && details?.[list].map(({ name }) => name);
  return { itemType, cwd: cwd || null, names };
}

const Results = v.array(v.object({ itemType: text, ...v.pick(ImportRecord, ["successes", "failures"]).entries }));
type Results = v.InferOutput<typeof Results>;

function record({ agent }: ClientHub, importId: string, providerId: string | null, results: Results): Promise<null> {
  const successes = results.flatMap((result) => result.successes);
  const failures = results.flatMap((result) => result.failures);
  return agent.request("import/history/add", { importId, providerId, completedAtMs: Date.now(), successes, failures });
}

function resultsOf(kinds: ImportKind[], { imported, failures }: ImportOutcome): Results {
  return [...new Set(kinds)].map((itemType) => ({
    itemType,
    successes: imported
      .filter((entry) => entry.itemType === itemType)
      .map(({ cwd, name, source, target, session }) => ({
        itemType,
        cwd: session?.cwd ?? cwd,
        ...(LISTS[itemType] ? { source: name, target: name } : { source, target }),
        title: session?.title ?? null,
      })),
    failures: failures
      .filter((failure) => failure.itemType === itemType)
      .map((failure) => ({ ...failure, failureStage: "import", errorType: null, subErrorType: null })),
  }));
}

async function importItems(importId: string, choices: ImportChoice[], { hub, client }: Call): Promise<void> {
  const outcomes: ImportOutcome[] = [];
  for (const choice of choices) {
    const { itemType, cwd } = choice;
    const outcome = await hub.agent
      .request("import/run", { choices: [choice] })
      .catch((error) => ({ imported: [], failures: [{ itemType, cwd, source: null, message: messageOf(error) }] }));
    outcomes.push(outcome);
    client.notify("externalAgentConfig/import/progress", { importId, itemTypeResults: resultsOf([itemType], outcome) });
  }
  const whole = {
    imported: outcomes.flatMap(({ imported }) => imported),
    failures: outcomes.flatMap(({ failures }) => failures),
  };
  const kinds = choices.map(({ itemType }) => itemType);
  const itemTypeResults = resultsOf(kinds, whole);
  await record(hub, importId, null, itemTypeResults).catch((error) =>
    client.notify("warning", { threadId: null, message: messageOf(error) }),
  );
  client.notify("externalAgentConfig/import/completed", { importId, itemTypeResults });
}

export const IMPORT_METHODS: Methods = {
  "externalAgentConfig/detect": method({
    params: v.object({ ...ImportSearch.entries, migrationSource: maybeText }),
    result: v.object({ items: v.array(Item), connectors: v.array(v.unknown()), warnings: v.array(text) }),
    async run({ migrationSource, ...search }, { hub }) {
      const { entries, warnings } = await hub.agent.request(
        "import/preview",
        isClaudeCode(migrationSource) ? search : {},
      );
      const groups = Map.groupBy(entries, ({ itemType, cwd }) => `${itemType} ${cwd}`);
      return { items: [...groups.values()].map(itemOf), connectors: [], warnings };
    },
  }),
  "externalAgentConfig/import": method({
    params: v.object({
      migrationItems: v.array(Item),
      migrationSource: v.pipe(maybeText, v.check(isClaudeCode, "codEx imports only from Claude Code")),
    }),
    result: v.object({ importId: text }),
    answersFirst: true,
    async run({ migrationItems }, call) {
      const importId = crypto.randomUUID();
      void importItems(importId, migrationItems.map(choiceOf), call);
      return { importId };
    },
  }),
  "externalAgentConfig/import/recordHistory": method({
    params: v.object({ providerId: text, itemTypeResults: Results }),
    result: v.object({ importId: text }),
    async run({ providerId, itemTypeResults }, { hub }) {
      const importId = crypto.randomUUID();
      await record(hub, importId, providerId, itemTypeResults);
      return { importId };
    },
  }),
  "externalAgentConfig/import/readHistories": method({
    params: v.object({}),
    result: v.object({ data: v.array(ImportRecord), connectors: v.array(v.unknown()) }),
    run: async (_, { hub }) => ({ data: await hub.agent.request("import/history/list", {}), connectors: [] }),
  }),
};
