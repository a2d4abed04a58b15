// Imports what is written in Markdown: instructions, skills, commands and agents. Each becomes a new file or folder,
// which appears whole or not at all, and never takes the place of one that exists.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { stringifyTOML } from "confbox/toml";
import { MAX_DOCUMENT_MB, readDocument, readStart } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { isFolder, listFolder, makePrivateFolder, PRIVATE_FILE } from "../../host/files.ts";
import { temporaryPathFor } from "../../host/temporary-files.ts";
import { orWarn } from "../entries.ts";
import { MAX_NAME, oneLine, readFrontMatter, readSkill } from "../skills/file.ts";
import { mayBeCommitted, type Scope, type Step, within } from "./scope.ts";
import { documentHoldsSecret, secretRefusal } from "./secrets.ts";

const SECRET_FILE = /^\.env(?!\.(example|sample|template)$)($|\.)|^\.(netrc|npmrc)$|\.(pem|key|p12)$/;
const WRITING_TOOL = /\b(Bash|Edit|MultiEdit|Write|NotebookEdit)\b|\*/;
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/** A broken link counts, since writing there would replace or follow it. */
const isTaken = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;

const pathsUnder = (folder: string, pattern: string, dot = false): string[] =>
  isFolder(folder) ? [...new Bun.Glob(pattern).scanSync({ cwd: folder, dot, onlyFiles: false })].sort() : [];

/** `write` fills a temporary path. The result is no more readable than its source, and private outside a project. */
function create({ root }: Scope, source: string, target: string, write: (staged: string) => void): void {
  if (root) fs.mkdirSync(dirname(target), { recursive: true });
  else makePrivateFolder(dirname(target));
  const staged = temporaryPathFor(join(dirname(target), ".import"));
  try {
    write(staged);
    const allowed = root ? fs.statSync(source).mode : 0;
    // A folder can be entered by whoever may read it.
    const mode = isFolder(staged) ? 0o700 | (allowed & 0o044) | ((allowed & 0o044) >> 2) : 0o600 | (allowed & 0o044);
    fs.chmodSync(staged, mode);
    if (isTaken(target)) throw new UserError(`${target} exists, and stays as it is.`);
    fs.renameSync(staged, target);
  } finally {
    fs.rmSync(staged, { recursive: true, force: true });
  }
}

function checkShareable(scope: Scope, source: string, target: string): void {
  within(scope, source);
  within(scope, target);
  if (!mayBeCommitted(scope, target)) return;
  // A link inside a folder is copied as a link, so what it leads to is not copied.
  const inside = pathsUnder(source, "**", true).map((name) => join(source, name));
  for (const path of isFolder(source) ? inside.filter((path) => fs.lstatSync(path).isFile()) : [source]) {
    const text = readStart(path, MAX_DOCUMENT_MB * 2 ** 20)?.toString() ?? "";
    if (SECRET_FILE.test(basename(path)) || documentHoldsSecret(text)) throw secretRefusal(source, target);
  }
}

/** `prepare` reads the source, and returns what writes the copy. A target that exists gives no step. */
function newCopy(scope: Scope, entry: Omit<Step, "apply">, prepare: () => (staged: string) => void): Step[] {
  const { source, target } = entry;
  const step = orWarn(scope.warnings, () => {
    if (isTaken(target)) return undefined;
    checkShareable(scope, source, target);
    const write = prepare();
    return { ...entry, apply: () => create(scope, source, target, write) };
  });
  return step ? [step] : [];
}

const writing = (text: string) => (path: string) => fs.writeFileSync(path, text, { mode: PRIVATE_FILE, flag: "wx" });

/** Claude Code says in the front matter that only a person may use a skill, and Codex in a file beside it. */
function keepInvocationPolicy(fields: Record<string, unknown>, skillFolder: string): void {
  const path = join(skillFolder, "agents", "openai.yaml");
  if (String(fields["disable-model-invocation"]) !== "true" || isTaken(path)) return;
  if (!isTaken(dirname(path))) fs.mkdirSync(dirname(path));
  if (!fs.lstatSync(dirname(path)).isDirectory()) throw new UserError("The skill's agents entry is not a folder.");
  fs.writeFileSync(path, "policy:\n  allow_implicit_invocation: false\n");
}

export function planInstructions(scope: Scope): Step[] {
  const { root, claudeFolder, codexFolder, warnings } = scope;
  const target = join(root ?? codexFolder, "AGENTS.md");
  const candidates = [...(root ? [root] : []), claudeFolder].map((folder) => join(folder, "CLAUDE.md"));
  const [source, second] = candidates.filter((path) => fs.existsSync(path));
  const text = source && readDocument(within(scope, source));
  if (!source || !text?.trim()) return [];
  if (second) warnings.push(`${second} is left out: ${source} comes first.`);
  if (fs.existsSync(target) && readDocument(target) !== text)
    warnings.push(`${source} is left out: ${target} exists, and stays as it is.`);
  return newCopy(scope, { name: "AGENTS.md", source, target }, () => writing(text));
}

export function planSkills(scope: Scope): Step[] {
  const folder = join(scope.claudeFolder, "skills");
  return listFolder(folder).flatMap((name) => {
    const source = join(folder, name);
    const file = join(source, "SKILL.md");
    if (!fs.existsSync(file) || isTaken(join(scope.codexFolder, "skills", name))) return [];
    return newCopy(scope, { name, source, target: join(scope.skillsFolder, name) }, () => {
      readSkill(within(scope, file), { name });
      const { fields } = readFrontMatter(file);
      return (staged) => {
        fs.mkdirSync(staged, { mode: 0o700 });
        const filter = (path: string) => basename(path) !== ".git";
        fs.cpSync(fs.realpathSync(source), staged, { recursive: true, verbatimSymlinks: true, filter });
        keepInvocationPolicy(fields, staged);
      };
    });
  });
}

export function planCommands(scope: Scope): Step[] {
  const folder = join(scope.claudeFolder, "commands");
  return pathsUnder(folder, "**/*.md").flatMap((file) => {
    const command = file.slice(0, -".md".length).replace(/[^\p{L}\p{N}_]+/gu, "-");
    const name = `source-command-${command}`;
    const source = join(folder, file);
    return newCopy(scope, { name, source, target: join(scope.skillsFolder, name) }, () => {
      if (name.length > MAX_NAME) throw new UserError(`${source} is left out: its name is too long for a skill.`);
      const { fields, body } = readFrontMatter(source);
      const description = oneLine(fields.description) || `The ${command} command.`;
      const lines = [
        `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---`,
        /\$(ARGUMENTS|\d)/.test(body) &&
          "$ARGUMENTS below is the rest of the user's message, and $1, $2… are its words.",
        body.includes("!`") && "Where a command is written as !`command`, run it and use its output.",
        `${body.trim()}\n`,
      ];
      return (staged) => {
        fs.mkdirSync(staged, { mode: 0o700 });
        fs.writeFileSync(join(staged, "SKILL.md"), lines.filter(Boolean).join("\n\n"));
        keepInvocationPolicy(fields, staged);
      };
    });
  });
}

export function planAgents(scope: Scope): Step[] {
  const folder = join(scope.claudeFolder, "agents");
  return pathsUnder(folder, "**/*.md").flatMap((file) => {
    const name = basename(file, ".md");
    const source = join(folder, file);
    return newCopy(scope, { name, source, target: join(scope.codexFolder, "agents", `${name}.toml`) }, () => {
      const { fields, body } = readFrontMatter(source);
      const description = oneLine(fields.description);
      if (!description) throw new UserError(`${source} is left out: an agent needs a description.`);
      const { tools, disallowedTools, permissionMode, effort } = fields;
      // A role cannot list tools, so an agent that was kept from writing gets a sandbox that does the same.
      const isReadOnly =
        permissionMode === "plan" ||
        (Boolean(tools) && !WRITING_TOOL.test(String(tools))) ||
        /\b(Edit|Write)\b/.test(String(disallowedTools));
      const role = {
        name: oneLine(fields.name) || name,
        description,
        ...(EFFORTS.includes(String(effort)) && { model_reasoning_effort: effort }),
        ...(isReadOnly && { sandbox_mode: "read-only" }),
        developer_instructions: body.trim(),
      };
      return writing(`${stringifyTOML(role).trim()}\n`);
    });
  });
}
