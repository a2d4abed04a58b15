// A conversation's journal: one entry for each turn, restore and undo, in the order that they happened.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { listFolder, readTextIfPresent } from "../../host/files.ts";
import { ObjectId, SKIP_REASONS } from "./nodes.ts";
import { READABLE_VERSIONS, STORE_VERSION, type Store } from "./store.ts";

/** The thread that holds the snapshots taken by hand. */
export const MANUAL = "manual";
/** The cause of the changes that a restore or an undo makes. */
export const RESTORE_CAUSE = "rewound";

const object = v.optional(ObjectId);

const ManifestSchema = v.object({
  version: v.picklist(READABLE_VERSIONS),
  kind: v.picklist(["turn", "manual", "restore", "undo"]),
  /** `cut` is a restore or an undo that did not get to its end. */
  state: v.picklist(["open", "closed", "cut"]),
  /** When the entry began, by the clock that stamps files. */
  time: v.number(),
  turnId: v.optional(v.string()),
  prompt: v.optional(v.string()),
  promptHash: v.optional(v.string()),
  respectGitignore: v.boolean(),
  skipped: v.optional(v.array(v.object({ path: v.string(), why: v.picklist(SKIP_REASONS) }))),
  /** This is set if the ignore rules left out nearly all of the folder. */
  ignoresNearlyAll: v.optional(v.boolean()),
  /** The other folders that the turn covered. */
  addedFolders: v.optional(v.array(v.string())),
  /** The root listings before and after. A rewind of the conversation alone has none, nor need a turn that wrote nothing. */
  before: object,
  after: object,
  /** The object that lists what the entry did. */
  segments: object,
  changed: v.optional(v.number()),
  /** Only entries of format 1 have the next three fields, which version-1.ts reads. */
  steps: object,
  outside: object,
  unprotected: v.optional(v.array(v.string())),
  /** The entry that a restore went back to. */
  point: v.optional(v.number()),
  /** This is set if a restore, or those that an undo takes back, were only of chosen paths or of a hunk. */
  isOfChosenPaths: v.optional(v.boolean()),
  /** Names the record in the rollout that rewound the conversation. */
  rewindId: v.optional(v.string()),
  /** The entries that an undo takes back. */
  undoes: v.optional(v.array(v.number())),
  /** Read-only folders that a restore makes writable while it works, with their modes. */
  unlocked: v.optional(v.array(v.tuple([v.string(), v.number()]))),
});

export type Manifest = v.InferOutput<typeof ManifestSchema>;
export type JournalEntry = Manifest & { thread: string; sequence: number };

const Versioned = v.pipe(v.string(), v.parseJson(), v.looseObject({ version: v.number() }));

export function threadsIn(store: Store): string[] {
  return listFolder(store.path("threads"));
}

export function journalsIn(store: Store): Journal[] {
  return threadsIn(store).map((thread) => new Journal(store, thread));
}

export class Journal {
  constructor(
    private readonly store: Store,
    readonly thread: string,
  ) {}

  folderOf(sequence: number): string {
    return this.store.path("threads", this.thread, String(sequence));
  }

  manifestOf(sequence: number): string {
    return `${this.folderOf(sequence)}/manifest.json`;
  }

  /** The numbers of the entries' folders, rising. */
  sequences(): number[] {
    const names = listFolder(dirname(this.folderOf(0))).filter((name) => /^\d+$/.test(name));
    return names.map(Number).sort((a, b) => a - b);
  }

  /** Returns undefined if the manifest was never written. */
  read(sequence: number): JournalEntry | "damaged" | undefined {
    const text = readTextIfPresent(this.manifestOf(sequence));
    if (text === undefined) return undefined;
    const json = v.safeParse(Versioned, text);
    if (json.success && json.output.version > STORE_VERSION) {
      throw new UserError(`${this.manifestOf(sequence)} was written by a newer codEx. Update codEx to use it.`);
    }
    const manifest = v.safeParse(ManifestSchema, json.output);
    return manifest.success ? { ...manifest.output, thread: this.thread, sequence } : "damaged";
  }

  entries(): JournalEntry[] {
    return this.sequences().flatMap((sequence) => {
      const entry = this.read(sequence);
      return typeof entry === "object" ? entry : [];
    });
  }

  damaged(): number[] {
    return this.sequences().filter((sequence) => this.read(sequence) === "damaged");
  }

  last(): JournalEntry | undefined {
    const entry = this.read(this.sequences().at(-1) ?? 0);
    return typeof entry === "object" ? entry : undefined;
  }

  /** The last entry that has a snapshot, which is the only one that can be open. */
  lastSnapshot(): JournalEntry | undefined {
    for (const sequence of this.sequences().reverse()) {
      const entry = this.read(sequence);
      if (typeof entry !== "object") return undefined;
      if (entry.before) return entry;
    }
    return undefined;
  }

  add(manifest: Omit<Manifest, "version">): JournalEntry {
    const highest = Math.max(this.sequences().at(-1) ?? 0, Number(readTextIfPresent(this.highestPath)) || 0);
    return this.save({ version: STORE_VERSION, ...manifest, thread: this.thread, sequence: highest + 1 });
  }

  save(entry: JournalEntry): JournalEntry {
    const { thread: _, sequence, ...manifest } = entry;
    const guardsFiles = entry.state === "open" && entry.kind !== "turn";
    this.store.write(this.manifestOf(sequence), `${JSON.stringify(manifest, null, 2)}\n`, guardsFiles);
    return entry;
  }

  /** Entries are removed oldest first, so that a kill leaves none without the later ones that its restore needs. */
  drop(sequences: number[]): void {
    const highest = this.sequences().at(-1);
    if (highest && sequences.includes(highest)) this.store.write(this.highestPath, String(highest));
    for (const sequence of sequences) rmSync(this.folderOf(sequence), { recursive: true, force: true });
  }

  /** Remembers the highest number once its entry has gone, so that no number is used twice. */
  private get highestPath(): string {
    return this.store.path("threads", this.thread, "highest");
  }
}
