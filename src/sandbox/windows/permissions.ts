// Gives each folder of a confinement a permission for an identity that no account has. A token that is restricted to
// such identities can write only where one of them may. The permissions stay, and mean nothing to any other token.
import { ptr } from "bun:ffi";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../host/files.ts";
import { WindowsError, widePath } from "../../host/windows/kernel.ts";
import { DACL_INFORMATION, readPermissions, security } from "../../host/windows/security.ts";

export interface Permission {
  mode: number;
  rights: number;
}

export const GRANT = 1;
const DENY = 3;
/** What Explorer calls Modify. */
export const MAY_WRITE: Permission = { mode: GRANT, rights: 0x1301bf };
/** Denies changes to content, attributes, permissions and ownership, and denies deletion. */
export const MAY_NOT_WRITE: Permission = { mode: DENY, rights: 0xd0156 };

const FILE_OBJECT = 1;
const INHERITED_BY_ALL = 3;

/** The SID S-1-5-21-a-b-c-d that stands for this permission on this path, the same in every run. */
function sidFor(path: string, { mode }: Permission): Buffer {
  const digest = new Bun.CryptoHasher("sha256").update(`codEx ${mode} ${path}`).digest();
  const sid = Buffer.alloc(28);
  sid.set([1, 5, 0, 0, 0, 0, 0, 5, 21, 0, 0, 0, ...digest.subarray(0, 16)]);
  return sid;
}

function succeed(status: number, action: string): void {
  if (status !== 0) throw new WindowsError(action, status);
}

/** The address of a copy of `list` with one more entry. The helper is short-lived, so nothing is freed. */
export function withEntry(list: bigint, sid: bigint, { mode, rights }: Permission, inheritance = 0): bigint {
  // An EXPLICIT_ACCESS, whose trustee is a SID.
  const entry = Buffer.alloc(48);
  entry.writeUInt32LE(rights, 0);
  entry.writeUInt32LE(mode, 4);
  entry.writeUInt32LE(inheritance, 8);
  entry.writeBigUInt64LE(sid, 40);
  const result = Buffer.alloc(8);
  succeed(security().SetEntriesInAclW(1, entry, list, result), "build an access list");
  return result.readBigUInt64LE();
}

/**
 * Returns the SID. Windows copies the permission to every file below `path`, which takes a while and may be
 * interrupted, so a receipt records that it finished.
 */
export function permit(path: string, permission: Permission, receipts: string): Buffer {
  const sid = sidFor(path, permission);
  const receipt = join(receipts, sid.toString("hex"));
  if (existsSync(receipt) && readPermissions(path)?.includes(sid)) return sid;
  rmSync(receipt, { force: true });
  const { GetNamedSecurityInfoW: get, SetNamedSecurityInfoW: set } = security();
  const name = widePath(path);
  const found = Buffer.alloc(8);
  const descriptor = Buffer.alloc(8);
  succeed(get(name, FILE_OBJECT, DACL_INFORMATION, null, null, found, null, descriptor), `read who may use ${path}`);
  // Without a list everyone may do everything, and a list of one entry would lock the user out.
  if (found.readBigUInt64LE() === 0n) throw new WindowsError(`confine ${path}, which has no permissions`, 1350);
  const list = withEntry(found.readBigUInt64LE(), BigInt(ptr(sid)), permission, INHERITED_BY_ALL);
  succeed(set(name, FILE_OBJECT, DACL_INFORMATION, null, null, list, null), `change who may use ${path}`);
  writeAtomically(receipt, path);
  return sid;
}
