// The files of the server's machine, for a client that shows or edits them. The client acts as the user, outside the sandbox.
import { existsSync, lstatSync, statSync, watch } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { codeOf, messageOf, UserError } from "../../host/errors.ts";
import { isFolder, replaceFile } from "../../host/files.ts";
import { flag, number, text } from "../../protocol/fields.ts";
import { MAX_MESSAGE_BYTES } from "../client.ts";
import { type Answer, type Call, type Methods, method } from "../method.ts";
import { absolutePath, base64, few, Nothing } from "../shapes.ts";

/** In base64, a file of this size fills a message. */
const MAX_FILE_BYTES = (MAX_MESSAGE_BYTES / 4) * 3;
/** Changes that come within this time of the first are told together. */
const WATCH_BATCH_MS = 100;

const At = { path: absolutePath };
const childName = v.pipe(text, v.regex(/^(?!\.\.?$)[^\\/]+$/, "Expected a plain name"));

/** A failed system call is the client's to hear of, and its message names the path. */
function onFiles<Entries extends v.ObjectEntries, R extends v.GenericSchema>(
  entries: Entries,
  result: R,
  run: (params: v.InferOutput<v.ObjectSchema<Entries, undefined>>, call: Call) => Answer<R>,
) {
  const refuse = (error: unknown) => Promise.reject(codeOf(error) ? new UserError(messageOf(error)) : error);
  return method({
    params: v.object(entries),
    result,
    run: (params, call) => run(params, call).catch(refuse) as Answer<R>,
  });
}

/** A pipe or a device could block for ever, or never end. */
function refuseSpecial(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new UserError(`path: ${path} is not a regular file.`);
}

async function claimFolder(preferred: string): Promise<string> {
  await fs.mkdir(dirname(preferred), { recursive: true });
  for (let count = 1; ; count++) {
    const path = count === 1 ? preferred : `${preferred}-${count <= 100 ? count : crypto.randomUUID()}`;
    try {
      await fs.mkdir(path);
      return path;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

/** A file is watched through its folder, since editors save by putting a new file in its place. */
function watchPath(path: string, onChange: (paths: string[]) => void): Disposable {
  const folder = isFolder(path) ? path : dirname(path);
  const changed = new Set<string>();
  let timer: Timer | undefined;
  const watcher = watch(folder, { persistent: false }, (_, name) => {
    if (folder !== path && name !== basename(path)) return;
    changed.add(join(folder, name ?? ""));
    timer ??= setTimeout(() => {
      timer = undefined;
      onChange([...changed].sort());
      changed.clear();
    }, WATCH_BATCH_MS);
  });
  watcher.on("error", () => onChange([path]));
  return {
    [Symbol.dispose]() {
      clearTimeout(timer);
      watcher.close();
    },
  };
}

export const FILE_METHODS: Methods = {
  "fs/readFile": onFiles(At, v.object({ dataBase64: text }), async ({ path }) => {
    refuseSpecial(path);
    if ((await fs.stat(path)).size > MAX_FILE_BYTES)
      throw new UserError(`path: ${path} is over ${MAX_FILE_BYTES / 2 ** 20} MB long.`);
    return { dataBase64: await fs.readFile(path, "base64") };
  }),
  "fs/writeFile": onFiles({ ...At, dataBase64: base64 }, Nothing, async ({ path, dataBase64 }) => {
    refuseSpecial(path);
    const bytes = Buffer.from(dataBase64, "base64");
    if (!existsSync(path)) return void (await fs.writeFile(path, bytes));
    // A write that fails halfway must leave the old content.
    await fs.access(path, fs.constants.W_OK);
    replaceFile(await fs.realpath(path), bytes);
  }),
  "fs/getMetadata": onFiles(
    At,
    v.object({
      isDirectory: flag,
      isFile: flag,
      isSymlink: flag,
      createdAtMs: number,
      modifiedAtMs: number,
      sizeBytes: number,
    }),
    async ({ path }) => {
      const own = lstatSync(path);
      const target = await fs.stat(path).catch(() => own);
      const times = { createdAtMs: Math.floor(target.birthtimeMs), modifiedAtMs: Math.floor(target.mtimeMs) };
      return {
        isDirectory: target.isDirectory(),
        isFile: target.isFile(),
        isSymlink: own.isSymbolicLink(),
        sizeBytes: target.size,
        ...times,
      };
    },
  ),
  "fs/readDirectory": onFiles(
    At,
    v.object({ entries: v.array(v.object({ fileName: text, isDirectory: flag, isFile: flag })) }),
    async ({ path }) => {
      const found = (await fs.readdir(path, { withFileTypes: true })).map(async (entry) => {
        const target = entry.isSymbolicLink() ? await fs.stat(join(path, entry.name)).catch(() => entry) : entry;
        return { fileName: entry.name, isDirectory: target.isDirectory(), isFile: target.isFile() };
      });
      return { entries: await Promise.all(found) };
    },
  ),
  "fs/createDirectory": onFiles({ ...At, recursive: v.nullish(flag, true) }, Nothing, async ({ path, recursive }) => {
    await fs.mkdir(path, { recursive });
  }),
  "fs/createUniqueDirectory": onFiles(
    { ...At, subdirectories: v.nullish(few(childName), []) },
    v.object({ path: text, subdirectoriesCreated: flag }),
    async ({ path: preferred, subdirectories }) => {
      const path = await claimFolder(join(dirname(preferred), basename(preferred)));
      const made = await Promise.allSettled(subdirectories.map((name) => fs.mkdir(join(path, name))));
      return { path, subdirectoriesCreated: made.every(({ status }) => status === "fulfilled") };
    },
  ),
  "fs/remove": onFiles(
    { ...At, recursive: v.nullish(flag, true), force: v.nullish(flag, true) },
    Nothing,
    async ({ path, ...options }) => {
      const isOneFolder = !options.recursive && lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
      await (isOneFolder ? fs.rmdir(path) : fs.rm(path, options));
    },
  ),
  "fs/copy": onFiles(
    { sourcePath: absolutePath, destinationPath: absolutePath, recursive: v.nullish(flag, false) },
    Nothing,
    async ({ sourcePath, destinationPath, recursive }) => {
      await fs.cp(sourcePath, destinationPath, { recursive, verbatimSymlinks: true });
    },
  ),
  "fs/watch": onFiles({ ...At, watchId: text }, v.object({ path: text }), async ({ path, watchId }, { client }) => {
    if (client.watches.has(watchId)) throw new UserError(`watchId: ${watchId} is in use.`);
    client.watches.set(
      watchId,
      watchPath(path, (changedPaths) => client.notify("fs/changed", { watchId, changedPaths })),
    );
    return { path };
  }),
  "fs/unwatch": onFiles({ watchId: text }, Nothing, async ({ watchId }, { client }) => {
    client.watches.get(watchId)?.[Symbol.dispose]();
    client.watches.delete(watchId);
  }),
};
