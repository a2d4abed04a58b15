// The AGENTS.md files that apply to a thread, as one text for the model. A repository chooses what its files are, so
// one that links to a secret, never ends or is huge is left out or cut, with a warning.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readStart, withUnixLineEnds } from "../host/documents.ts";
import { messageOf } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import type { Config } from "./config.ts";
import { foldersDownTo, followProjectLink } from "./project.ts";

export interface Instructions {
  /** The whole user message. */
  text: string | undefined;
  files: string[];
  /** What `text` holds of each file, by its path. */
  textOfFile: Map<string, string>;
  warnings: string[];
}

const NAMES = ["AGENTS.override.md", "AGENTS.md"];
const GLOBAL_MAX_BYTES = 1024 * 1024;

interface FileStart {
  text: string;
  bytes: number;
  isCut: boolean;
}

/** As a stream, the decoder holds back a character that a limit has split. */
const decodeStart = (bytes: Uint8Array): string => new TextDecoder().decode(bytes, { stream: true });

type ReadStart = (path: string, maxBytes: number) => Buffer | undefined;

function readFileStart(path: string, maxBytes: number, read: ReadStart): FileStart {
  // Neither a byte order mark nor a carriage return counts towards the limit.
  const enough = 2 * maxBytes + 8;
  const start = read(path, enough) ?? Buffer.alloc(0);
  const whole = Buffer.from(withUnixLineEnds(decodeStart(start)).trim());
  const head = whole.subarray(0, maxBytes);
  const isCut = start.length === enough || whole.length > maxBytes;
  return { text: decodeStart(head).trim(), bytes: head.length, isCut };
}

/** The model must not take the start of a file for all of it. */
function withTruncationNote({ text, isCut }: FileStart, path: string): string {
  return isCut ? `${text}\n\n[${path} is too long to be given whole. Read the rest from the file.]`.trimStart() : text;
}

/** `readInProject` is given the real path of each of the project's files. */
export function loadInstructions(host: Host, config: Config, readInProject: ReadStart = readStart): Instructions {
  const textOfFile = new Map<string, string>();
  const warnings: string[] = [];
  const present = (folder: string, names: string[]) => names.map((name) => join(folder, name)).filter(existsSync);
  function read(path: string, readBytes: ReadStart, maxBytes: number): FileStart | undefined {
    try {
      const head = readFileStart(path, maxBytes, readBytes);
      if (head.text) textOfFile.set(path, head.text);
      // Prose survives a stray byte, where a setting would not.
      if (head.text.includes("\ufffd")) warnings.push(`${path} is not UTF-8 text in places, which read as \ufffd.`);
      return head;
    } catch (error) {
      warnings.push(`${messageOf(error)} It is left out of the instructions.`);
      return undefined;
    }
  }

  let global = "";
  for (const path of present(host.codexHome, NAMES)) {
    const head = read(path, readStart, GLOBAL_MAX_BYTES);
    if (head?.isCut) warnings.push(`${path} is cut after its first 1 MB.`);
    global = head ? withTruncationNote(head, path) : "";
    if (global) break;
  }

  const { project_doc_max_bytes: limit, project_doc_fallback_filenames: fallbacks } = config.settings;
  const folders = config.trust === "untrusted" || limit === 0 ? [] : foldersDownTo(config.cwd, config.projectRoot);
  const project: string[] = [];
  const readFollowing: ReadStart = (path, maxBytes) => readInProject(followProjectLink(path, config), maxBytes);
  let room = limit;
  for (const folder of folders) {
    const [path] = present(folder, [...NAMES, ...fallbacks.filter(Boolean)]);
    const head = path && !textOfFile.has(path) && read(path, readFollowing, room);
    if (!head) continue;
    if (head.isCut) {
      const loss = room ? `cut after ${room} bytes` : "left out";
      warnings.push(`${path} is ${loss}: a project's instructions share project_doc_max_bytes, which is ${limit}.`);
    }
    room -= head.bytes;
    if (head.text || head.isCut) project.push(withTruncationNote(head, path));
  }

  const body = [global, project.join("\n\n")].filter(Boolean).join("\n\n--- project-doc ---\n\n");
  const text = body && `# AGENTS.md instructions for ${config.cwd}\n\n<INSTRUCTIONS>\n${body}\n</INSTRUCTIONS>`;
  return { text: text || undefined, files: [...textOfFile.keys()], textOfFile, warnings };
}
