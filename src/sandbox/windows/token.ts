// The token and the desktop of a sandboxed command. This runs in the helper, just before the command starts.
import { dlopen, ptr } from "bun:ffi";
import { type Handle, must, wide } from "../../host/windows/kernel.ts";
import { security } from "../../host/windows/security.ts";
import { GRANT, MAY_NOT_WRITE, MAY_WRITE, permit, withEntry } from "./permissions.ts";
import type { Confinement } from "./plan.ts";

const THIS_PROCESS = -1n;
const TOKEN_ALL_ACCESS = 0xf01ff;
const GENERIC_ALL = 0x10000000;
const TOKEN_DEFAULT_DACL = 6;
const TOKEN_LOGON_SID = 28;
const DISABLE_MAX_PRIVILEGE = 1;
const LUA_TOKEN = 4;
const WRITE_RESTRICTED = 8;
const EVERYONE = [1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];

/** Windows is given addresses inside these, so they must not be collected. */
const lent: Buffer[] = [];

function addressOf(buffer: Buffer): bigint {
  lent.push(buffer);
  return BigInt(ptr(buffer));
}

/** The address that a token's information holds at `offset`. */
function lookUp(token: Handle, kind: number, offset: number): bigint {
  const information = Buffer.alloc(8192);
  lent.push(information);
  const isRead = security().GetTokenInformation(token, kind, information, information.length, Buffer.alloc(4));
  must(isRead, "read this process's token");
  return information.readBigUInt64LE(offset);
}

export function restrictedToken({ writable, kept }: Confinement, receipts: string): Handle {
  const { OpenProcessToken, CreateRestrictedToken, SetTokenInformation } = security();
  const identities = [
    ...kept.map((path) => permit(path, MAY_NOT_WRITE, receipts)),
    ...writable.map((path) => permit(path, MAY_WRITE, receipts)),
  ];
  const result = Buffer.alloc(8);
  must(OpenProcessToken(THIS_PROCESS, TOKEN_ALL_ACCESS, result), "open this process's token");
  const own = result.readBigInt64LE();
  // Without the logon session and Everyone, a program cannot reach its desktop or the system's services, and dies.
  const logon = lookUp(own, TOKEN_LOGON_SID, 8);
  const sids = [...identities.map(addressOf), logon, addressOf(Buffer.from(EVERYONE))];
  const table = new BigUint64Array(sids.flatMap((sid) => [sid, 0n]));
  const flags = DISABLE_MAX_PRIVILEGE | LUA_TOKEN | WRITE_RESTRICTED;
  must(CreateRestrictedToken(own, flags, 0, null, 0, null, sids.length, table, result), "restrict a token");
  const token = result.readBigInt64LE();
  // The command must be able to use the pipes and processes that it makes itself.
  const defaults = withEntry(lookUp(token, TOKEN_DEFAULT_DACL, 0), logon, { mode: GRANT, rights: GENERIC_ALL });
  must(SetTokenInformation(token, TOKEN_DEFAULT_DACL, new BigUint64Array([defaults]), 8), "finish a token");
  return token;
}

/** The address of a desktop's name. On one of its own, a command cannot send keys to the user's windows. */
export function desktopFor({ privateDesktop }: Confinement): bigint {
  if (!privateDesktop) return addressOf(wide("WinSta0\\Default"));
  const { CreateDesktopW } = dlopen("user32.dll", {
    CreateDesktopW: { args: ["ptr", "ptr", "ptr", "u32", "u32", "ptr"], returns: "i64" },
  }).symbols;
  const name = wide(`codex-${crypto.randomUUID()}`);
  must(CreateDesktopW(name, null, null, 0, GENERIC_ALL, null), "make a private desktop");
  return addressOf(name);
}
