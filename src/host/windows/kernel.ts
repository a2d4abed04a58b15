// The Windows calls that Bun has no API for. A library is opened at first use, so Linux never opens one.
import { dlopen } from "bun:ffi";
import { toNamespacedPath } from "node:path";
import { UserError } from "../errors.ts";
import { lazy } from "../lazy.ts";

/** A handle is a pointer-sized number that is never looked behind. */
export type Handle = bigint;

export const GENERIC_READ = 0x80000000;
export const SHARE_READ = 1;
export const SHARE_WRITE = 2;
export const SHARE_DELETE = 4;
export const ERROR_ACCESS_DENIED = 5;

const READ_DATA = 1;
const OPEN_EXISTING = 3;
const BACKUP_SEMANTICS = 0x02000000;
const OPEN_REPARSE_POINT = 0x00200000;
const INVALID_HANDLE = -1n;

export const kernel = lazy(
  () =>
    dlopen("kernel32.dll", {
      GetLastError: { returns: "u32" },
      CloseHandle: { args: ["i64"], returns: "i32" },
      CreateFileW: { args: ["ptr", "u32", "u32", "ptr", "u32", "u32", "i64"], returns: "i64" },
      LockFileEx: { args: ["i64", "u32", "u32", "u32", "u32", "ptr"], returns: "i32" },
      UnlockFileEx: { args: ["i64", "u32", "u32", "u32", "ptr"], returns: "i32" },
      GetFileAttributesW: { args: ["ptr"], returns: "i32" },
      SetFileAttributesW: { args: ["ptr", "u32"], returns: "i32" },
    }).symbols,
);

export function wide(text: string): Buffer {
  return Buffer.from(`${text}\0`, "utf16le");
}

/** A path in the form that has no limit of 260 characters. */
export function widePath(path: string): Buffer {
  return wide(toNamespacedPath(path));
}

export class WindowsError extends UserError {
  constructor(
    action: string,
    readonly number: number = kernel().GetLastError(),
  ) {
    super(`Cannot ${action}: Windows error ${number}. \`net helpmsg ${number}\` explains it.`);
  }
}

/** Throws if a Windows call has returned zero, which means failure. */
export function must<Result extends number | bigint>(result: Result, action: string): Result {
  if (!result) throw new WindowsError(action);
  return result;
}

/** Opens the very file, folder or link at `path` until `owner` is disposed of. Others may do only what `share` says. */
export function openHandle(owner: DisposableStack, path: string, access: number, share: number): Handle {
  const flags = BACKUP_SEMANTICS | OPEN_REPARSE_POINT;
  const handle = kernel().CreateFileW(widePath(path), access, share, null, OPEN_EXISTING, flags, 0n);
  if (handle === INVALID_HANDLE) throw new WindowsError(`open ${path}`);
  return owner.adopt(handle, kernel().CloseHandle);
}

/** Until `owner` is disposed of, nobody can rename or remove `path`, or any folder above it. */
export function pin(owner: DisposableStack, path: string, share: number = SHARE_READ | SHARE_WRITE): void {
  openHandle(owner, path, READ_DATA, share);
}
