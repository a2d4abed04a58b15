// A program that runs one snapshot operation and is killed at its Nth change to the disk.
// Usage: bun dying.ts N WORKSPACE_JSON OPERATION_JSON
import { dieAtChange } from "./dying-fs.ts";

const [step, workspace, operation] = process.argv.slice(2).map((word) => JSON.parse(word));
dieAtChange(step);

const { snapshotsOf } = await import("../../src/rewind/operations.ts");
await snapshotsOf(workspace, {})(...operation);
