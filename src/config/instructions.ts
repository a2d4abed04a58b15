// The AGENTS.md files that apply to a thread, as one text for the model. A repository chooses what its files are, so
// one that links to a secret, never ends or is huge is left out or cut, with a warning.
import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { isInside } from "../host/paths.ts";
import type { Config } from "./config.ts";
import { foldersDownTo } from "./project.ts";

export interface Instructions {
  /** The whole user message. */
  text: string | undefined;
  files: string[];
  warnings: string[];
}

const NAMES = ["AGENTS.override.md", "AGENTS.md"];
const GLOBAL_MAX_BYTES = 1024 * 1024;
/** Markdown, and other agents' files such as `.cursorrules`. A link to `.env` or `.git/config` is none of these. */
const INSTRUCTION_FILE = /(\.(md|mdc|markdown)|[/\\]\.\w*rules)$/i;

interface Head {
  text: string;
  bytes: number;
  isCut: boolean;
}

function readHead(realPath: string, maxBytes: number): Head {
  // Opening a FIFO would otherwise wait for a writer, and a link made since the check must not be followed.
  const fd = fs.openSync(realPath, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW);
  try {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) throw new Error("it is not a regular file");
    const buffer = Buffer.alloc(Math.min(stats.size, maxBytes));
    const bytes = fs.readSync(fd, buffer);
    // As a stream, the decoder holds back a character that the limit has split.
    const text = new TextDecoder().decode(buffer.subarray(0, bytes), { stream: true });
    return { text: text.replaceAll("\r\n", "\n").trim(), bytes, isCut: stats.size > maxBytes };
  } finally {
    fs.closeSync(fd);
  }
}

function checkedTarget(path: string, { projectRoot, trust }: Config): string {
  const target = fs.realpathSync(path);
  if (target === path) return path;
  if (!INSTRUCTION_FILE.test(target)) throw new Error(`it links to ${target}, which is not a Markdown file`);
  if (trust === "trusted" || isInside(target, projectRoot)) return target;
  throw new Error(`it links to ${target}, outside a project that is not trusted`);
}

export function loadInstructions(host: Host, config: Config): Instructions {
  const files: string[] = [];
  const warnings: string[] = [];
  const present = (folder: string, names: string[]) => names.map((name) => join(folder, name)).filter(fs.existsSync);
  function read(path: string, follow: (path: string) => string, maxBytes: number): Head | undefined {
    try {
      const head = readHead(follow(path), maxBytes);
      if (head.text) files.push(path);
      return head;
    } catch (error) {
      warnings.push(`${path} is left out of the instructions: ${messageOf(error)}.`);
      return undefined;
    }
  }

  let global = "";
  for (const path of present(host.codexHome, NAMES)) {
    const head = read(path, fs.realpathSync, GLOBAL_MAX_BYTES);
    if (head?.isCut) warnings.push(`${path} is cut after its first 1 MiB.`);
    global = head?.text ?? "";
    if (global) break;
  }

  const { project_doc_max_bytes: limit, project_doc_fallback_filenames: fallbacks } = config.settings;
  const folders = config.trust === "untrusted" || limit === 0 ? [] : foldersDownTo(config.cwd, config.projectRoot);
  const project: string[] = [];
  let room = limit;
  for (const folder of folders) {
    const [path] = present(folder, [...NAMES, ...fallbacks.filter(Boolean)]);
    const head = path && !files.includes(path) && read(path, (path) => checkedTarget(path, config), room);
    if (!head) continue;
    if (head.isCut) {
      const loss = room ? `cut after ${room} bytes` : "left out";
      warnings.push(`${path} is ${loss}: a project's instructions share project_doc_max_bytes, which is ${limit}.`);
    }
    room -= head.bytes;
    if (head.text) project.push(head.text);
  }

  const body = [global, project.join("\n\n")].filter(Boolean).join("\n\n--- project-doc ---\n\n");
  const text = body && `# AGENTS.md instructions for ${config.cwd}\n\n<INSTRUCTIONS>\n${body}\n</INSTRUCTIONS>`;
  return { text: text || undefined, files, warnings };
}
