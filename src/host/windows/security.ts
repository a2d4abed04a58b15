// The Windows calls about who may do what.
import { dlopen } from "bun:ffi";
import { lazy } from "../lazy.ts";
import { widePath } from "./kernel.ts";

export const DACL_INFORMATION = 4;
/** An access list holds 64 KiB at most. */
const LARGEST_DESCRIPTOR = 65_536 + 256;

export const security = lazy(
  () =>
    dlopen("advapi32.dll", {
      GetFileSecurityW: { args: ["ptr", "u32", "ptr", "u32", "ptr"], returns: "i32" },
      SetFileSecurityW: { args: ["ptr", "u32", "ptr"], returns: "i32" },
      GetNamedSecurityInfoW: { args: ["ptr", "i32", "u32", "ptr", "ptr", "ptr", "ptr", "ptr"], returns: "u32" },
      SetNamedSecurityInfoW: { args: ["ptr", "i32", "u32", "ptr", "ptr", "u64", "ptr"], returns: "u32" },
      SetEntriesInAclW: { args: ["u32", "ptr", "u64", "ptr"], returns: "u32" },
      OpenProcessToken: { args: ["i64", "u32", "ptr"], returns: "i32" },
      GetTokenInformation: { args: ["i64", "i32", "ptr", "u32", "ptr"], returns: "i32" },
      SetTokenInformation: { args: ["i64", "i32", "ptr", "u32"], returns: "i32" },
      CreateRestrictedToken: { args: ["i64", "u32", "u32", "ptr", "u32", "ptr", "u32", "ptr", "ptr"], returns: "i32" },
      CreateProcessAsUserW: {
        args: ["i64", "ptr", "ptr", "ptr", "ptr", "i32", "u32", "ptr", "ptr", "ptr", "ptr"],
        returns: "i32",
      },
    }).symbols,
);

/** A file's access list, as a security descriptor. Some file systems have none. */
export function readPermissions(path: string): Buffer | undefined {
  const descriptor = Buffer.alloc(LARGEST_DESCRIPTOR);
  const length = new Uint32Array(1);
  const isRead = security().GetFileSecurityW(widePath(path), DACL_INFORMATION, descriptor, descriptor.length, length);
  return isRead ? Buffer.from(descriptor.subarray(0, length[0])) : undefined;
}
