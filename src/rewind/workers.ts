/** The build makes each worker an entry point of its own, known by its path under src/. */
export const WORKERS = ["snapshot-thread.ts", "stat-thread.ts"] as const;

export function startWorker(file: (typeof WORKERS)[number]): Worker {
  return new Worker(Bun.isStandaloneExecutable ? `./rewind/${file}` : new URL(file, import.meta.url).href);
}
