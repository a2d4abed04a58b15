// Finds a stored thread by id, name or age. A miss is an error, so that nobody starts a new thread unawares.
import { ThreadNotFound } from "../host/errors.ts";
import type { ThreadChoice } from "../protocol/threads.ts";
import { currentFiles, ifReadable, latestFirst, type RolloutFile, rolloutFiles } from "./files.ts";
import { threadNames } from "./names.ts";
import { readOrigin } from "./read.ts";

/** `warnings` gains each place that could not be searched, since the thread that was meant may lie there. */
export function findThread(codexHome: string, choice: ThreadChoice, cwd: string, warnings: string[] = []): RolloutFile {
  const warn = (problem: string) => warnings.push(problem);
  const notFound = (message: string) => new ThreadNotFound([message, ...warnings].join(" "));
  const threads = currentFiles(rolloutFiles(codexHome, warn));
  if ("latest" in choice) {
    const found = latestFirst(threads.values().filter((file) => !file.archived)).find((file) => {
      const origin = ifReadable(file.path, () => readOrigin(file), warn);
      return origin && !origin.isSubAgent && (choice.latest === "anywhere" || origin.cwd === cwd);
    });
    if (found) return found;
    const elsewhere = choice.latest === "here" ? ` for ${cwd}. Add --all to look in every folder` : "";
    throw notFound(`There is no stored thread${elsewhere}.`);
  }
  const byId = threads.get(choice.idOrName.toLowerCase());
  if (byId) return byId;
  const names = threadNames(codexHome);
  const [byName] = latestFirst(threads.values().filter((file) => names.get(file.threadId) === choice.idOrName));
  if (byName) return byName;
  throw notFound(`No stored thread has the id or name "${choice.idOrName}".`);
}
