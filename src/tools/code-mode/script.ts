// Runs one script in the child, and is its event loop. It ends exactly once: when the script's module settles, when
// it calls `exit()`, or when nothing is left that could wake it.
import type { QuickJSDeferredPromise } from "quickjs-emscripten-core";
import { messageOf } from "../../host/errors.ts";
import { LIMITS, LONGEST_WAIT_MS } from "./limits.ts";
import type { Reply, Start } from "./messages.ts";
import { type Handle, type Realm, SCRIPT_NAME } from "./realm.ts";
import { defineOutput, defineStore, type Send } from "./script-globals.ts";

interface Call {
  promise: QuickJSDeferredPromise;
  /** The error is made when the call is, so that its stack names that line. */
  failure: Handle;
}

export class Script {
  private readonly send: Send;
  private readonly finished = Promise.withResolvers<string | undefined>();
  private readonly calls = new Map<number, Call>();
  /** Calls that wait for one of the parallel ones to return. Their input stays in the realm, under its memory limit. */
  private readonly queued: (() => void)[] = [];
  private readonly timers = new Map<number, Timer>();
  private module: Handle | undefined;
  private hasEnded = false;

  /** Does all that needs no script, while the child has nothing else to do. */
  constructor(
    private readonly realm: Realm,
    send: Send,
    stored: Map<string, string>,
    private readonly nextId: () => number,
  ) {
    this.send = (message) => {
      if (this.hasEnded) throw new Error("The script has ended.");
      send(message);
    };
    defineOutput(realm, this.send);
    defineStore(realm, this.send, stored);
    this.defineTimers();
    realm.define("exit", () => {
      this.end(undefined);
      throw new Error("exit");
    });
    // A script can catch what `exit` throws, but not this.
    realm.vm.runtime.setInterruptHandler(() => this.hasEnded);
  }

  /** Resolves to the script's error, if it failed. */
  run({ source, tools }: Start): Promise<string | undefined> {
    const realm = this.realm;
    const { vm } = realm;
    const holder = vm.newObject();
    for (const { name } of tools) realm.define(name, (input) => this.call(name, input), holder);
    vm.setProp(vm.global, "tools", holder);
    let list: Handle | undefined;
    const get = () => {
      list ??= realm.fromJson(JSON.stringify(tools));
      return list.dup();
    };
    vm.defineProp(vm.global, "ALL_TOOLS", { get });
    this.step(() => {
      const result = vm.evalCode(source, SCRIPT_NAME, { type: "module" });
      if (result.error) throw result.error;
      this.module = result.value;
    });
    return this.finished.promise;
  }

  settle(reply: Reply): void {
    const call = this.calls.get(reply.id);
    if (!call) return;
    this.calls.delete(reply.id);
    this.step(() => {
      this.queued.shift()?.();
      using failure = call.failure;
      using value = this.realm.fromJson("json" in reply ? reply.json : JSON.stringify(reply.error));
      if ("json" in reply) return call.promise.resolve(value);
      this.realm.vm.setProp(failure, "message", value);
      call.promise.reject(failure);
    });
  }

  private call(name: string, input: Handle): Handle {
    const realm = this.realm;
    const id = this.nextId();
    const json = realm.toJson(input);
    const held = json === undefined ? undefined : realm.vm.newString(json);
    const start = () => {
      this.send({ type: "call", id, name, input: held && JSON.parse(held.consume(realm.vm.getString)) });
    };
    const call = { failure: realm.error(""), promise: realm.vm.newPromise() };
    if (this.calls.size < LIMITS.parallelCalls) start();
    else this.queued.push(start);
    this.calls.set(id, call);
    return call.promise.handle;
  }

  private defineTimers(): void {
    const { vm } = this.realm;
    this.realm.define("setTimeout", (callback, delay, ...rest) => {
      if (vm.typeof(callback) !== "function") throw new Error("setTimeout takes a function, then milliseconds.");
      if (this.timers.size >= LIMITS.timers) throw new Error(`A cell may have ${LIMITS.timers} timers at once.`);
      const id = this.nextId();
      const kept = callback.dup();
      const args = rest.map((argument) => argument.dup());
      const fire = () => {
        this.timers.delete(id);
        const result = vm.callFunction(kept, vm.undefined, args);
        if (result.error) throw result.error;
        for (const handle of [result.value, kept, ...args]) handle.dispose();
      };
      const wait = Math.min(Math.max(vm.getNumber(delay) || 0, 0), LONGEST_WAIT_MS);
      const run = () => this.step(fire);
      if (!this.hasEnded) this.timers.set(id, setTimeout(run, wait));
      return vm.newNumber(id);
    });
    this.realm.define("clearTimeout", (timer) => {
      const id = vm.getNumber(timer);
      clearTimeout(this.timers.get(id));
      this.timers.delete(id);
    });
  }

  /** Enters the script through `action`, and lets it run until it waits again. */
  private step(action: () => void): void {
    if (this.hasEnded) return;
    const { vm } = this.realm;
    this.send({ type: "busy" });
    try {
      action();
      while (!this.hasEnded && vm.runtime.hasPendingJob()) {
        const result = vm.runtime.executePendingJobs(100);
        if (result.error) throw result.error;
      }
      const state = this.module && vm.getPromiseState(this.module);
      if (state?.type === "rejected") throw state.error;
      if (state?.type === "fulfilled") this.end(undefined);
      else if (this.calls.size || this.timers.size) this.send({ type: "idle" });
      else this.end("The script awaits a promise that nothing can settle: no tool call or timer is pending.");
    } catch (thrown) {
      if (!this.hasEnded) this.end(this.explain(thrown));
    }
  }

  private explain(thrown: unknown): string {
    // QuickJS itself gave way, as when its parser recurses too deep.
    if (thrown instanceof Error) return `The script engine failed: ${messageOf(thrown)}`;
    try {
      const text = this.realm.explain(thrown as Handle);
      // With no room left for an error, QuickJS throws null.
      if (text === "null") return `The script threw null, or ran out of its ${LIMITS.memoryMb} MB of memory.`;
      return text.replace(/^InternalError: out of memory/, `$&. A cell may use ${LIMITS.memoryMb} MB.`);
    } catch {
      return `The script threw a value that cannot be shown, or ran out of its ${LIMITS.memoryMb} MB of memory.`;
    }
  }

  private end(error: string | undefined): void {
    this.hasEnded = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
    this.finished.resolve(error);
  }
}
