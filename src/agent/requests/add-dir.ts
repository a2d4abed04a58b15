// Adds a folder to a loaded thread, as `--add-dir` would have. The path is one of the agent's machine.
import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { expandHome, resolveLinks } from "../../host/paths.ts";
import type { Result } from "../../protocol/requests.ts";
import { accessTo } from "../../sandbox/policy.ts";
import type { Thread } from "../thread/thread.ts";

export async function addDir(host: Host, thread: Thread, path: string): Promise<Result<"thread/addDir">> {
  const { config, request } = thread.settings;
  const folder = resolve(config.cwd, expandHome(path, host.home));
  if (!isFolder(folder)) throw new UserError(`Cannot add ${folder}: there is no such folder.`);
  const info = await thread.update({ addDirs: [...new Set([...(request.addDirs ?? []), folder])] });
  return { info, folder, isWritable: accessTo(thread.settings.chosenSandbox, resolveLinks(folder)) === "write" };
}
