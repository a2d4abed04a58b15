// A list of Linux system calls, as data for the package's `enter` program, which makes them one after the other.
// Bun cannot make these calls itself: it has threads, so it cannot join a user namespace, and starting a second copy
// of it would double what a command costs. `build/enter-program.ts` has the program.
import { UserError } from "../../host/errors.ts";

/** The program reads the list from this descriptor, to this address. */
export const LIST_FD = 4;
export const LIST_ADDRESS = 0x600000;
export const MAX_LIST_BYTES = 2 ** 24;

/** The numbers of the system calls on x86-64. */
export const SYSTEM_CALLS = {
  read: 0,
  write: 1,
  open: 2,
  close: 3,
  rt_sigaction: 13,
  pread: 17,
  dup2: 33,
  execve: 59,
  chdir: 80,
  capset: 126,
  prctl: 157,
  mount: 165,
  umount: 166,
  exit: 231,
  unshare: 272,
  dup3: 292,
  setns: 308,
  execveat: 322,
  landlock_create_ruleset: 444,
  landlock_add_rule: 445,
  landlock_restrict_self: 446,
};

/** As an argument, this stands for what the call before has returned. */
export const LAST_RESULT = Symbol("last result");

/** A string, bytes or a list of strings is passed by its address, laid out as C expects it. */
type Argument = number | typeof LAST_RESULT | string | Uint8Array | string[];
export type Call = [name: keyof typeof SYSTEM_CALLS, ...args: Argument[]];

/** Calls that serve one purpose. If one of them fails, the program prints `failure` and exits with `status`. */
export interface Step {
  calls: Call[];
  /** A step without a failure message goes on after a call that fails. */
  failure?: string;
  status?: number;
}

/** A record is nine words: the call's number, six arguments, where its result goes, and where to go on if it fails. */
export const RECORD_WORDS = 9;
const RECORD_BYTES = RECORD_WORDS * 8;
export const STDERR = 2;

export const words = (...values: number[]): Uint8Array => new Uint8Array(BigInt64Array.from(values, BigInt).buffer);

export function writeText(fd: number | typeof LAST_RESULT, text: string): Call {
  return ["write", fd, text, Buffer.byteLength(text)];
}

/** The program exits with 0 if it gets past the last step. */
export function encodeCalls(steps: Step[]): Uint8Array {
  const main = [...steps.flatMap((step) => step.calls.map((call) => ({ call, step }))), { call: ["exit", 0] as Call }];
  const failing = steps.filter(({ failure }) => failure);
  const endings = failing.flatMap(({ failure, status = 1 }): Call[] => [
    writeText(STDERR, `${failure}\n`),
    ["exit", status],
  ]);
  const records: { call: Call; step?: Step }[] = [...main, ...endings.map((call) => ({ call }))];
  const addressOf = (record: number) => LIST_ADDRESS + record * RECORD_BYTES;
  const endingOf = new Map(failing.map((step, index) => [step, addressOf(main.length + 2 * index)]));

  const data: Uint8Array[] = [];
  let end = addressOf(records.length);
  function place(argument: Argument): number {
    if (typeof argument === "number") return argument;
    if (argument === LAST_RESULT) return 0;
    if (Array.isArray(argument)) return place(words(...argument.map(place), 0));
    if (typeof argument === "string") {
      if (argument.includes("\0")) throw new UserError("A path or variable holds a NUL character.");
      return place(Buffer.from(`${argument}\0`));
    }
    data.push(argument);
    end += argument.length;
    return end - argument.length;
  }

  const table = new BigInt64Array(records.length * RECORD_WORDS);
  for (const [index, { call, step }] of records.entries()) {
    const [name, ...args] = call;
    const user = records[index + 1]?.call.indexOf(LAST_RESULT) ?? -1;
    const resultAddress = user < 0 ? addressOf(index) : addressOf(index + 1) + user * 8;
    const onFailure = (step && endingOf.get(step)) ?? addressOf(index + 1);
    table.set([SYSTEM_CALLS[name], ...args.map(place)].map(BigInt), index * RECORD_WORDS);
    table.set([resultAddress, onFailure].map(BigInt), index * RECORD_WORDS + 7);
  }
  if (end - LIST_ADDRESS > MAX_LIST_BYTES) throw new UserError("The command and its variables are too large to run.");
  return Buffer.concat([new Uint8Array(table.buffer), ...data]);
}
