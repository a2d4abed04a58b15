// What a file has beside its content on Windows, carried over to the file that replaces it.
import { kernel, widePath } from "../../host/windows/kernel.ts";
import { DACL_INFORMATION, readPermissions, security } from "../../host/windows/security.ts";

export interface WindowsMetadata {
  attributes: number;
  permissions: Buffer | undefined;
}

/** Read-only, hidden, system and not-indexed. */
const KEPT_ATTRIBUTES = 0x2007;
const ARCHIVE = 0x20;
const CONTROL_OFFSET = 2;
const AUTO_INHERIT_REQUESTED = 0x100;
const AUTO_INHERITED = 0x400;

export function readWindowsMetadata(path: string): WindowsMetadata {
  const attributes = Math.max(kernel().GetFileAttributesW(widePath(path)), 0) & KEPT_ATTRIBUTES;
  return { attributes, permissions: readPermissions(path) };
}

/** Someone who may not set permissions leaves the file with its folder's. */
export function writeWindowsMetadata(path: string, { attributes, permissions }: WindowsMetadata): void {
  kernel().SetFileAttributesW(widePath(path), attributes | ARCHIVE);
  if (!permissions) return;
  const descriptor = Buffer.from(permissions);
  const control = descriptor.readUInt16LE(CONTROL_OFFSET);
  // Unless inheritance is asked for again, the file would stop following its folder's permissions.
  if (control & AUTO_INHERITED) descriptor.writeUInt16LE(control | AUTO_INHERIT_REQUESTED, CONTROL_OFFSET);
  security().SetFileSecurityW(widePath(path), DACL_INFORMATION, descriptor);
}
