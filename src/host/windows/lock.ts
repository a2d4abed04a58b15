// A lock on Windows keeps others from reading and writing what it covers, so this one covers a byte far past the end
// of the file. Codex locks every byte, and so the two still exclude each other.
import { GENERIC_READ, kernel, openHandle, SHARE_DELETE, SHARE_READ, SHARE_WRITE } from "./kernel.ts";

const FAIL_IMMEDIATELY = 1;
const EXCLUSIVE = 2;
/** An OVERLAPPED, whose third field is the offset. */
const farByte = () => new BigUint64Array([0n, 0n, 2n ** 62n, 0n]);

/** Locks an existing file until `owner` is disposed of. Returns false if someone else holds the lock. */
export function tryLockFile(owner: DisposableStack, path: string, isExclusive: boolean): boolean {
  const handle = openHandle(owner, path, GENERIC_READ, SHARE_READ | SHARE_WRITE | SHARE_DELETE);
  if (!kernel().LockFileEx(handle, FAIL_IMMEDIATELY | (isExclusive ? EXCLUSIVE : 0), 0, 1, 0, farByte())) return false;
  // Closing frees the lock too, but Windows does not promise when.
  owner.defer(() => void kernel().UnlockFileEx(handle, 0, 1, 0, farByte()));
  return true;
}
