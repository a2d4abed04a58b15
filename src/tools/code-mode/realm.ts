// One QuickJS, in a WebAssembly instance of its own. A script in it reaches nothing but the functions defined here.
// Values cross as JSON, since the library's own strings end at a NUL. A realm is dropped whole, never disposed.

import variant from "@jitl/quickjs-wasmfile-release-sync";
import wasmPath from "@jitl/quickjs-wasmfile-release-sync/wasm" with { type: "file" };
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
} from "quickjs-emscripten-core";
import { lazy } from "../../host/lazy.ts";
import { BIG_MARK, withoutMarks } from "./big-integers.ts";
import { LIMITS, MB } from "./limits.ts";

export type Handle = QuickJSHandle;

// biome-ignore lint/suspicious/noConfusingVoidType: most of them return nothing
type Builtin = (first: Handle, second: Handle, ...rest: Handle[]) => Handle | void;

export const SCRIPT_NAME = "script.js";

const WASM_PAGE_BYTES = 65_536;
/**
 * These run inside the realm. An error's message is enumerable so that it shows in the script's own JSON. A BigInt
 * becomes a string of its digits in the script's JSON, and a marked string in JSON for codEx.
 */
const HELPERS = `{
  const { parse: parsePlain, stringify: stringifyPlain } = JSON;
  const MARK = "${BIG_MARK}";
  let prefix = "";
  BigInt.prototype.toJSON = function () { return prefix + this; };
  const revive = (_, value) => (typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value);
  const parse = (json) => parsePlain(json, json.includes(MARK) ? revive : undefined);
  const stringify = (value) => {
    prefix = MARK;
    try { return stringifyPlain(value); } finally { prefix = ""; }
  };
  const show = (value) => (typeof value !== "object" || value instanceof Error ? String(value) : stringify(value));
  ({
    parse,
    stringify,
    show: (value) => stringify(show(value)),
    explain: (thrown) => stringify(thrown instanceof Error ? thrown + "\\n" + (thrown.stack ?? "") : show(thrown)),
    error: (message) => Object.assign(new Error(), { message }),
  });
}`;

type Helper = "parse" | "stringify" | "show" | "explain" | "error";

const compiled = lazy(async () => new WebAssembly.Module(await Bun.file(wasmPath).bytes()));

export class Realm {
  private readonly helpers: Handle;

  static async create(): Promise<Realm> {
    const wasmModule = await compiled();
    // QuickJS's own memory limit does not hold, but this one does. Pages cost nothing until they are touched.
    const pages = (LIMITS.memoryMb * MB) / WASM_PAGE_BYTES;
    const wasmMemory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule, wasmMemory }));
    return new Realm(quickJs.newRuntime({ maxStackSizeBytes: LIMITS.stackKb * 1024 }).newContext());
  }

  private constructor(readonly vm: QuickJSContext) {
    this.helpers = vm.evalCode(HELPERS, "helpers", { type: "global" }).unwrap();
  }

  /** Throws the handle of what the helper threw, which a defined function passes on to the script. */
  private help(name: Helper, argument: Handle): Handle {
    using helper = this.vm.getProp(this.helpers, name);
    const result = this.vm.callFunction(helper, this.vm.undefined, argument);
    if (result.error) throw result.error;
    return result.value;
  }

  /** Returns undefined for a value that JSON cannot hold. */
  toJson(value: Handle, helper: Helper = "stringify"): string | undefined {
    using json = this.help(helper, value);
    return this.vm.typeof(json) === "string" ? this.vm.getString(json) : undefined;
  }

  fromJson(json: string): Handle {
    using text = this.vm.newString(json);
    return this.help("parse", text);
  }

  copyOut(value: Handle, helper?: Helper): unknown {
    const json = this.toJson(value, helper);
    return json && JSON.parse(json);
  }

  /** Shows a string as it is, and an object as JSON. */
  show(value: Handle): string {
    return withoutMarks(String(this.copyOut(value, "show")));
  }

  /** What a script threw, with only the script's own lines in the stack. */
  explain(thrown: Handle): string {
    const lines = String(this.copyOut(thrown, "explain")).trimEnd().split("\n");
    const isForeignFrame = (line: string) => /^ {4}at .*\((native|helpers:.*)\)$/.test(line);
    // A runaway recursion repeats one frame thousands of times.
    const isRepeat = (line: string, index: number) => line.includes(SCRIPT_NAME) && lines.indexOf(line) < index;
    return lines.filter((line, index) => !isForeignFrame(line) && !isRepeat(line, index)).join("\n");
  }

  /** An error whose stack is where the script now stands. */
  error(message: string): Handle {
    using text = this.vm.newString(message);
    return this.help("error", text);
  }

  /** Gives the script a function. An argument that it leaves out arrives as `undefined`. */
  define(name: string, run: Builtin, holder: Handle = this.vm.global): void {
    using defined = this.vm.newFunction(name, (first = this.vm.undefined, second = this.vm.undefined, ...rest) => {
      try {
        return run(first, second, ...rest) ?? this.vm.undefined;
      } catch (error) {
        throw error instanceof Error ? this.error(error.message) : error;
      }
    });
    this.vm.setProp(holder, name, defined);
  }
}
