// What every journal entry says of its beginning.

import { withFile } from "../store/chunks.ts";
import type { Manifest } from "../store/journal.ts";
import { fileClock, type Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";

const EXCERPT_LENGTH = 200;

export function pointFacts(
  store: Store,
  { respectGitignore }: Workspace,
  prompt?: string,
): Pick<Manifest, "time" | "respectGitignore" | "prompt" | "promptHash"> {
  const time = withFile(store.path("store.lock"), "r", fileClock);
  if (prompt === undefined) return { time, respectGitignore };
  const excerpt = prompt.trim().slice(0, EXCERPT_LENGTH).replace(/\s+/g, " ").toWellFormed();
  return { time, respectGitignore, prompt: excerpt, promptHash: Bun.SHA256.hash(prompt, "hex") };
}
