import { UserError } from "../host/errors.ts";
import type { ThreadChoice } from "../protocol/agent.ts";
import { currentFiles, latestFirst, type RolloutFile, rolloutFiles } from "./files.ts";
import { threadNames } from "./names.ts";
import { readOrigin } from "./read.ts";

/** The stored thread that a choice means. It throws rather than let anyone start afresh unawares. */
export function findThread(codexHome: string, choice: ThreadChoice, cwd: string): RolloutFile {
  const threads = currentFiles(rolloutFiles(codexHome));
  if ("latest" in choice) {
    const found = latestFirst(threads.values().filter((file) => !file.archived)).find((file) => {
      const origin = readOrigin(file);
      return !origin.isSubAgent && (choice.latest === "anywhere" || origin.cwd === cwd);
    });
    if (found) return found;
    const elsewhere = choice.latest === "here" ? ` for ${cwd}. Add --all to look in every folder` : "";
    throw new UserError(`There is no stored thread${elsewhere}.`);
  }
  const byId = threads.get(choice.idOrName.toLowerCase());
  if (byId) return byId;
  const names = threadNames(codexHome);
  const [byName] = latestFirst(threads.values().filter((file) => names.get(file.threadId) === choice.idOrName));
  if (byName) return byName;
  throw new UserError(`No stored thread has the id or name "${choice.idOrName}".`);
}
