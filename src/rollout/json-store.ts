// A JSON file that several processes edit. One that is damaged, or that a newer release wrote, is never overwritten.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { makePrivateFolder, PRIVATE_FILE, parseJson, readTextIfPresent, writeAtomically } from "../host/files.ts";
import { waitForLock } from "../host/lock.ts";

export class JsonStore<Value> {
  /** The schema has a default for each field, which makes the value of a file that is not there. */
  constructor(
    readonly path: string,
    private readonly schema: v.GenericSchema<unknown, Value>,
  ) {}

  read(): Value {
    const text = readTextIfPresent(this.path);
    const { success, output, issues } = v.safeParse(
      this.schema,
      text?.trim() ? parseJson(text, this.path) : { version: 1 },
    );
    if (success) return output;
    const problem = `${v.getDotPath(issues[0]) ?? "file"}: ${issues[0].message}`;
    throw new UserError(`${this.path} is damaged, or a newer codEx wrote it: ${problem}`);
  }

  /** `change` alters the value in place. If it throws, nothing is written. */
  async edit<Result>(change: (value: Value) => Result): Promise<Result> {
    makePrivateFolder(dirname(this.path));
    using _ = await waitForLock(join(dirname(this.path), ".lock"), "exclusive");
    const value = this.read();
    const result = change(value);
    writeAtomically(this.path, `${JSON.stringify(value)}\n`, PRIVATE_FILE);
    return result;
  }

  async editIfPresent(change: (value: Value) => void): Promise<void> {
    if (existsSync(this.path)) await this.edit(change);
  }
}
