// A turn's net diff. Each report repeats the whole of it, so a large one is reported only as it grows by a share of its
// size, and at the turn's end. All the reports together are then a small multiple of the largest.
import { relative, sep } from "node:path";
import { diffOfBytes, headerName } from "../../patch/diff.ts";
import type { PathState } from "../../patch/entry.ts";
import type { Step } from "../../patch/plan.ts";

const FREE_CHARACTERS = 2 ** 18;
const MOST_REPEATS = 3;

const bytesOf = (state: PathState | undefined): Buffer | undefined =>
  state?.type === "file" ? state.bytes : undefined;

function fileDiff(name: string, before: Buffer | undefined, after: Buffer | undefined): string {
  if (before && after ? before.equals(after) : before === after) return "";
  const label = (side: string) => headerName(`${side}/${name}`);
  const mode = before && after ? "" : `${before ? "deleted" : "new"} file mode 100644\n`;
  const sides = `--- ${before ? label("a") : "/dev/null"}\n+++ ${after ? label("b") : "/dev/null"}\n`;
  const hunks = diffOfBytes(before ?? Buffer.alloc(0), after ?? Buffer.alloc(0));
  return `diff --git ${label("a")} ${label("b")}\n${mode}${hunks && sides}${hunks}`;
}

export class TurnDiff {
  private readonly patched = new Map<string, { original: Buffer | undefined; diff: string }>();
  private isFromSnapshots = false;
  private unreported: string | undefined;
  private reportedCharacters = 0;

  constructor(private readonly report: (diff: string) => void) {}

  /** Takes the diff that the turn's snapshots show, which covers what commands have changed too. */
  takeSnapshotDiff(diff: string): void {
    this.isFromSnapshots = true;
    this.patched.clear();
    this.offer(diff);
  }

  /** In a turn without snapshots, the patches stand in for them. */
  takePatch(steps: Step[], root: string): void {
    if (this.isFromSnapshots) return;
    for (const { path, before, after } of steps) {
      const { original } = this.patched.get(path) ?? { original: bytesOf(before) };
      const name = relative(root, path).replaceAll(sep, "/");
      this.patched.set(path, { original, diff: fileDiff(name, original, bytesOf(after)) });
    }
    this.offer(this.patched.values().reduce((whole, { diff }) => whole + diff, ""));
  }

  flush(): void {
    const diff = this.unreported;
    if (diff === undefined) return;
    this.unreported = undefined;
    this.reportedCharacters += diff.length;
    this.report(diff);
  }

  private offer(diff: string): void {
    this.unreported = diff;
    if (this.reportedCharacters <= FREE_CHARACTERS + MOST_REPEATS * diff.length) this.flush();
  }
}
