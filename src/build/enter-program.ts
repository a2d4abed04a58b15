// The package's `enter` program: a Linux executable of 31 bytes of code, which makes the system calls of a list.
// All that it does is decided in TypeScript, by whoever writes that list with `sandbox/entry/call-list.ts`.
import {
  LIST_ADDRESS,
  LIST_FD,
  MAX_LIST_BYTES,
  RECORD_WORDS,
  SYSTEM_CALLS,
  words,
} from "../sandbox/entry/call-list.ts";
import type { PackageFile } from "./package.ts";

const PAGE = 4096;
const CODE_ADDRESS = 0x400000;
const HEADERS_BYTES = 64 + 3 * 56;
/** The first record reads the list to where the second record lies. */
const FIRST_RECORD = LIST_ADDRESS - RECORD_WORDS * 8;

/** Little-endian integers of `size` bytes each. */
const integers = (size: number, ...values: number[]): number[] =>
  values.flatMap((value) => [...words(value).subarray(0, size)]);

/** The stack pointer walks along the list, so that each `pop` takes a record's next word. */
const CODE = [
  [0xbc, ...integers(4, FIRST_RECORD)], // mov esp, FIRST_RECORD
  [0x58], //                               next: pop rax    The call's number.
  [0x5f, 0x5e, 0x5a], //                   pop rdi, rsi, rdx
  [0x41, 0x5a, 0x41, 0x58, 0x41, 0x59], // pop r10, r8, r9  Its six arguments.
  [0x0f, 0x05], //                         syscall
  [0x59], //                               pop rcx
  [0x48, 0x89, 0x01], //                   mov [rcx], rax   Stores the result.
  [0x59], //                               pop rcx
  [0x48, 0x85, 0xc0], //                   test rax, rax
  [0x48, 0x0f, 0x48, 0xe1], //             cmovs rsp, rcx   After a failure, goes on elsewhere.
  [0xeb, 0xe6], //                         jmp next
].flat();

function segment(type: number, flags: number, offset: number, address: number, size: number, memory = size): number[] {
  return [...integers(4, type, flags), ...integers(8, offset, address, address, size, memory, PAGE)];
}

export function enterProgram(): PackageFile {
  const load = 1;
  const stack = 0x6474e551;
  const readAndRun = 5;
  const readAndWrite = 6;
  const record = words(SYSTEM_CALLS.pread, LIST_FD, LIST_ADDRESS, MAX_LIST_BYTES, 0, 0, 0, FIRST_RECORD, 0);
  const recordOffset = PAGE - record.length;
  const data = new Uint8Array(PAGE);
  data.set([
    ...[0x7f, ...Buffer.from("ELF"), 2, 1, 1, ...Array(9).fill(0)], // 64 bits, little-endian
    ...[...integers(2, 2, 0x3e), ...integers(4, 1)], // an executable for x86-64
    ...[...integers(8, CODE_ADDRESS + HEADERS_BYTES, 64, 0), ...integers(4, 0), ...integers(2, 64, 56, 3, 0, 0, 0)],
    ...segment(load, readAndRun, 0, CODE_ADDRESS, HEADERS_BYTES + CODE.length),
    ...segment(load, readAndWrite, recordOffset, FIRST_RECORD, record.length, record.length + MAX_LIST_BYTES),
    ...segment(stack, readAndWrite, 0, 0, 0),
    ...CODE,
  ]);
  data.set(record, recordOffset);
  return { name: "codex-resources/enter", data, isProgram: true };
}
