declare module "bun" {
  /** Native, and not yet in Bun's type package. Without file names, `createPatch` gives the hunks alone. */
  const diff: {
    createPatch(before: string, after: string, options: { context: number }): string;
    arrays(before: string[], after: string[]): { value: string[]; added: boolean; removed: boolean }[];
  };
}

/** The hunks of a unified diff, without file headers. Empty when the texts are the same. */
export function unifiedDiff(before: string, after: string, context = 3): string {
  return Bun.diff.createPatch(before, after, { context });
}
