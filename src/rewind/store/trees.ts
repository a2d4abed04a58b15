// Folder listings as objects. A snapshot is the id of its root listing, and shares every folder that did not change.

import * as v from "valibot";
import { parseJsonAs } from "../../host/lenient.ts";
import { childOf, isOutside, isSafeName } from "../names.ts";
import { type Change, IGNORED_NODE, isSameNode, Node, ObjectId } from "./nodes.ts";
import type { Objects } from "./objects.ts";

export type Listing = Map<string, Node>;

/** A long listing is stored in parts, cut after names that its content picks, so that an edit rewrites one part. */
const LONGEST_UNSPLIT = 64;
const MEAN_PART = 32;
const MAX_RECENT = 256;

const StoredListing = v.object({
  entries: v.optional(v.array(v.tuple([v.pipe(v.string(), v.check(isSafeName)), Node])), []),
  parts: v.optional(v.array(ObjectId), []),
});
type StoredListing = v.InferOutput<typeof StoredListing>;

const EMPTY: Listing = new Map();

/** The listings that a turn's captures wrote last. The next capture reads them again, and so does the comparison. */
export class RecentListings {
  private readonly byId = new Map<string, StoredListing>();

  get(id: string): StoredListing | undefined {
    return this.byId.get(id);
  }

  add(id: string, listing: StoredListing): void {
    this.byId.delete(id);
    this.byId.set(id, listing);
    if (this.byId.size > MAX_RECENT) this.byId.delete(this.byId.keys().next().value ?? id);
  }
}

export class Trees {
  recent: RecentListings | undefined;
  private readonly listings = new Map<string, Listing>();

  constructor(readonly objects: Objects) {}

  write(listing: Listing): string {
    const put = (value: Partial<StoredListing>) => {
      const id = this.objects.put(JSON.stringify(value));
      this.recent?.add(id, { entries: [], parts: [], ...value });
      return id;
    };
    const entries = [...listing];
    if (entries.length <= LONGEST_UNSPLIT) return put({ entries });
    const ends = entries.flatMap(([name], index) => (Bun.hash.crc32(name) % MEAN_PART === 0 ? index + 1 : []));
    return put({ parts: [0, ...ends].map((start, part) => put({ entries: entries.slice(start, ends[part]) })) });
  }

  /** One object of a listing, with its parts unread. */
  stored(id: string): StoredListing {
    return this.recent?.get(id) ?? this.parse(id, StoredListing);
  }

  listing(id: string): Listing {
    return this.listings.getOrInsertComputed(id, () => {
      const { entries, parts } = this.stored(id);
      return new Map([...entries, ...parts.flatMap((part) => this.stored(part).entries)]);
    });
  }

  /** Reads a listing that only feeds the next one. Validating it would cost as much as a small capture. */
  unvalidated(id: string): Listing {
    const { entries = [], parts = [] }: Partial<StoredListing> =
      this.recent?.get(id) ?? JSON.parse(this.objects.read(id).toString());
    return new Map([...entries, ...parts.flatMap((part) => [...this.unvalidated(part)])]);
  }

  /** Whatever lies under an unseen folder, or outside the workspace, is unseen too. */
  at(root: string, path: string): Node | undefined {
    if (isOutside(path)) return IGNORED_NODE;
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
      const areFolders = from?.kind === "folder" && to?.kind === "folder";
      const [old, now] = areFolders ? this.differingParts(from.object, to.object) : [inside(from), inside(to)];
      for (const name of new Set([...old.keys(), ...now.keys()])) {
        compare(childOf(path, name), old.get(name) ?? hidden(from), now.get(name) ?? hidden(to));
      }
    };
    compare("", { kind: "folder", object: before, mode: 0 }, { kind: "folder", object: after, mode: 0 });
    return changes;
  }

  /** Two listings, without the parts that they share. */
  private differingParts(before: string, after: string): [Listing, Listing] {
    const old = this.stored(before);
    const now = this.stored(after);
    const without = ({ entries, parts }: StoredListing, other: StoredListing): Listing => {
      const own = [...new Set(parts).difference(new Set(other.parts))];
      return new Map([...entries, ...own.flatMap((part) => this.stored(part).entries)]);
    };
    return [without(old, now), without(now, old)];
  }

  /** Reads an object that holds JSON. */
  parse<Schema extends v.GenericSchema>(id: string, schema: Schema): v.InferOutput<Schema> {
    const value = parseJsonAs(schema, this.objects.read(id).toString());
    if (value === undefined) throw this.objects.damaged(id, "is not a valid listing");
    return value;
  }
}
