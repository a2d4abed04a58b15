/** The build names each of these as an entry point of its own, by its path under src/. */
export function startWorker(file: "worker.ts" | "scout-worker.ts"): Worker {
  return new Worker(Bun.isStandaloneExecutable ? `./rewind/${file}` : new URL(file, import.meta.url).href);
}
