// Folder listings as objects. A snapshot is the id of its root listing, and shares every folder that did not change.
import * as v from "valibot";
import { childOf, isOutside, isSafeName, isSafePath } from "../names.ts";
import { type Change, isSameNode, type Node, SKIP_REASONS } from "./nodes.ts";
import { OBJECT_ID, type Objects } from "./objects.ts";

export type Listing = Map<string, Node>;
/** Each path's changes, oldest first. */
export type Steps = Map<string, Change[]>;

/** A long listing is stored in parts, cut after names that its content picks, so that an edit rewrites one part. */
const LONGEST_UNSPLIT = 64;
const MEAN_PART = 32;

const id = v.pipe(v.string(), v.regex(OBJECT_ID));
const number = v.number();

const StoredNode = v.variant("kind", [
  v.object({
    kind: v.literal("file"),
    object: id,
    size: number,
    mode: number,
    mtime: number,
    inode: number,
    born: number,
  }),
  v.object({ kind: v.literal("folder"), object: id, mode: number }),
  v.object({ kind: v.literal("link"), target: v.string() }),
  v.object({ kind: v.literal("unseen"), why: v.picklist(["ignored", "special", ...SKIP_REASONS]) }),
]);
const StoredListing = v.object({
  entries: v.optional(v.array(v.tuple([v.pipe(v.string(), v.check(isSafeName)), StoredNode])), []),
  parts: v.optional(v.array(id), []),
});
type StoredListing = v.InferOutput<typeof StoredListing>;
const storedSteps = (areOutside: boolean) =>
  v.array(
    v.tuple([
      v.pipe(
        v.string(),
        v.check((path) => isSafePath(path) && isOutside(path) === areOutside),
      ),
      v.array(v.object({ from: v.optional(StoredNode), to: v.optional(StoredNode) })),
    ]),
  );
const StoredSteps = storedSteps(false);
const StoredOutsideSteps = storedSteps(true);

/** The objects that hold an entry's steps, for the paths inside the workspace and for those outside it. */
export interface StepObjects {
  steps?: string;
  outside?: string;
}

const EMPTY: Listing = new Map();

export class Trees {
  private readonly listings = new Map<string, Listing>();

  constructor(readonly objects: Objects) {}

  write(listing: Listing): string {
    const put = (value: object) => this.objects.put(JSON.stringify(value));
    const entries = [...listing];
    if (entries.length <= LONGEST_UNSPLIT) return put({ entries });
    const ends = entries.flatMap(([name], index) => (Bun.hash.crc32(name) % MEAN_PART === 0 ? index + 1 : []));
    return put({ parts: [0, ...ends].map((start, part) => put({ entries: entries.slice(start, ends[part]) })) });
  }

  /** One object of a listing, with its parts unread. */
  stored(id: string): StoredListing {
    return this.parse(id, StoredListing);
  }

  listing(id: string): Listing {
    return this.listings.getOrInsertComputed(id, () => {
      const { entries, parts } = this.stored(id);
      return new Map([...entries, ...parts.flatMap((part) => this.stored(part).entries)]);
    });
  }

  /** Reads a listing that only feeds the next one. Validating it would cost as much as a small capture. */
  unvalidated(id: string): Listing {
    const { entries = [], parts = [] }: Partial<StoredListing> = JSON.parse(this.objects.read(id).toString());
    return new Map([...entries, ...parts.flatMap((part) => [...this.unvalidated(part)])]);
  }

  writeSteps(all: Steps): StepObjects {
    const put = (areOutside: boolean) => {
      const steps = [...all].filter(([path]) => isOutside(path) === areOutside);
      return steps.length > 0 ? this.objects.put(JSON.stringify(steps)) : undefined;
    };
    return { steps: put(false), outside: put(true) };
  }

  steps({ steps, outside }: StepObjects): Steps {
    return new Map([
      ...(steps ? this.parse(steps, StoredSteps) : []),
      ...(outside ? this.parse(outside, StoredOutsideSteps) : []),
    ]);
  }

  /** Whatever lies under an unseen folder, or outside the workspace, is unseen too. */
  at(root: string, path: string): Node | undefined {
    if (isOutside(path)) return { kind: "unseen", why: "ignored" };
    let node: Node | undefined = { kind: "folder", object: root, mode: 0 };
    for (const name of path.split("/")) {
      if (node?.kind !== "folder") return node?.kind === "unseen" ? node : undefined;
      node = this.listing(node.object).get(name);
    }
    return node;
  }

  /** Every path with its node, each folder before what is in it. */
  *walk(root: string, folder = ""): Generator<[string, Node]> {
    for (const [name, node] of this.listing(root)) {
      yield [childOf(folder, name), node];
      if (node.kind === "folder") yield* this.walk(node.object, childOf(folder, name));
    }
  }

  /** Returns every path that differs, and reads only the folders that differ. */
  diff(before: string, after: string): Map<string, Change> {
    const changes = new Map<string, Change>();
    const inside = (node?: Node) => (node?.kind === "folder" ? this.listing(node.object) : EMPTY);
    const hidden = (node?: Node) => (node?.kind === "unseen" ? node : undefined);
    const compare = (path: string, from?: Node, to?: Node) => {
      if (!isSameNode(from, to)) changes.set(path, { from, to });
      if (from?.kind === "folder" && to?.kind === "folder" && from.object === to.object) return;
      const old = inside(from);
      const now = inside(to);
      for (const name of new Set([...old.keys(), ...now.keys()])) {
        compare(childOf(path, name), old.get(name) ?? hidden(from), now.get(name) ?? hidden(to));
      }
    };
    compare("", { kind: "folder", object: before, mode: 0 }, { kind: "folder", object: after, mode: 0 });
    return changes;
  }

  private parse<Schema extends v.GenericSchema>(id: string, schema: Schema): v.InferOutput<Schema> {
    const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), this.objects.read(id).toString());
    if (!result.success) throw this.objects.damaged(id, "is not a valid listing");
    return result.output;
  }
}
