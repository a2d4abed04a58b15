/** A failure that a person or the model can act on. Its message says what happened, where, and what to do next. */
export class UserError extends Error {}

/** A request names a thread that does not exist, or one that must be loaded and is not. */
export class ThreadNotFound extends UserError {}

/** Another process holds the thread that a request would write to. */
export class ThreadOpenElsewhere extends UserError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT`-style code of a failed system call. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Tells whether the error means that a path, or a folder on the way to it, does not exist. */
export function isMissing(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}
