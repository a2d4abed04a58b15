// The token and the desktop of a sandboxed command. This runs in the helper, just before the command starts.
import { dlopen, ptr } from "bun:ffi";
import { type Handle, must, wide } from "../../host/windows/kernel.ts";
import { security } from "../../host/windows/security.ts";
import { GRANT, MAY_NOT_WRITE, MAY_WRITE, permit, withEntry } from "./permissions.ts";
import type { Confinement } from "./plan.ts";

export const THIS_PROCESS = -1n;
const TOKEN_ALL_ACCESS = 0xf01ff;
const GENERIC_ALL = 0x10000000;
const TOKEN_DEFAULT_DACL = 6;
const TOKEN_LOGON_SID = 28;
const DISABLE_MAX_PRIVILEGE = 1;
const LUA_TOKEN = 4;
const WRITE_RESTRICTED = 8;
const EVERYONE = [1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];

/** Windows is given only the address, so `owner` keeps the buffer from being collected. */
function addressOf(owner: DisposableStack, buffer: Buffer): bigint {
  return BigInt(ptr(owner.adopt(buffer, () => {})));
}

/** The address that a token's information holds at `offset`. */
function tokenAddress(owner: DisposableStack, token: Handle, kind: number, offset: number): bigint {
  const information = owner.adopt(Buffer.alloc(8192), () => {});
  const isRead = security().GetTokenInformation(token, kind, information, information.length, Buffer.alloc(4));
  must(isRead, "read this process's token");
  return information.readBigUInt64LE(offset);
}

export function restrictedToken(owner: DisposableStack, { writable, kept }: Confinement, receipts: string): Handle {
  const { OpenProcessToken, CreateRestrictedToken, SetTokenInformation } = security();
  const identities = [
    ...kept.map((path) => permit(path, MAY_NOT_WRITE, receipts)),
    ...writable.map((path) => permit(path, MAY_WRITE, receipts)),
  ];
  const result = Buffer.alloc(8);
  must(OpenProcessToken(THIS_PROCESS, TOKEN_ALL_ACCESS, result), "open this process's token");
  const own = result.readBigInt64LE();
  // Without the logon session and Everyone, a program cannot reach its desktop or the system's services, and dies.
  const logon = tokenAddress(owner, own, TOKEN_LOGON_SID, 8);
  const sids = [...identities.map((sid) => addressOf(owner, sid)), logon, addressOf(owner, Buffer.from(EVERYONE))];
  const table = new BigUint64Array(sids.flatMap((sid) => [sid, 0n]));
  const flags = DISABLE_MAX_PRIVILEGE | LUA_TOKEN | WRITE_RESTRICTED;
  must(CreateRestrictedToken(own, flags, 0, null, 0, null, sids.length, table, result), "restrict a token");
  const token = result.readBigInt64LE();
  // The command must be able to use the pipes and processes that it makes itself.
  const defaults = withEntry(tokenAddress(owner, token, TOKEN_DEFAULT_DACL, 0), logon, {
    mode: GRANT,
    rights: GENERIC_ALL,
  });
  must(SetTokenInformation(token, TOKEN_DEFAULT_DACL, new BigUint64Array([defaults]), 8), "finish a token");
  return token;
}

/** Returns the address of a desktop's name. On a private desktop, a command cannot send keys to the user's windows. */
export function desktopFor(owner: DisposableStack, { privateDesktop }: Confinement): bigint {
  if (!privateDesktop) return addressOf(owner, wide("WinSta0\\Default"));
  const { CreateDesktopW } = dlopen("user32.dll", {
    CreateDesktopW: { args: ["ptr", "ptr", "ptr", "u32", "u32", "ptr"], returns: "i64" },
  }).symbols;
  const name = wide(`codex-${crypto.randomUUID()}`);
  must(CreateDesktopW(name, null, null, 0, GENERIC_ALL, null), "make a private desktop");
  return addressOf(owner, name);
}
