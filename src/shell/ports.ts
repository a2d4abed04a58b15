// The TCP ports on which a command and its descendants listen, on Linux.
import { readdirSync, readlinkSync } from "node:fs";
import { descendantsOf, readProc } from "./process-tree.ts";

const LISTENING = "0A";
/** In /proc, an IPv4 address that has been mapped into IPv6 starts so. */
const MAPPED_IPV4 = "0000000000000000FFFF0000";

/** `host` is the loopback address that reaches the port. */
export interface ListeningPort {
  host: string;
  port: number;
}

function socketsOf(pid: number): string[] {
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      // The process has ended, or closed the file.
      return [];
    }
  };
  const folder = `/proc/${pid}/fd`;
  return attempt(() => readdirSync(folder))
    .flatMap((fd) => attempt(() => [readlinkSync(`${folder}/${fd}`)]))
    .filter((target) => target.startsWith("socket:"));
}

export function listeningPorts(leader: number): ListeningPort[] {
  const members = descendantsOf(leader).map((pid) => ({ pid, sockets: socketsOf(pid) }));
  const sockets = new Set(members.flatMap((member) => member.sockets));
  const ports = new Map<number, ListeningPort>();
  // The leader may be outside the command's network, and a young process may have ended or made a network of its own.
  const oldest = members.find((member) => member.sockets.length > 0)?.pid ?? leader;
  const rows = ["tcp", "tcp6"].flatMap((table) => readProc(oldest, `net/${table}`).split("\n"));
  for (const fields of rows.map((row) => row.trim().split(/\s+/))) {
    if (fields[3] !== LISTENING || !sockets.has(`socket:[${fields[9]}]`)) continue;
    const [address = "", hex = ""] = fields[1]?.split(":") ?? [];
    const port = Number.parseInt(hex, 16);
    const isIpv4 = address.length === 8 || address.startsWith(MAPPED_IPV4);
    ports.getOrInsert(port, { host: isIpv4 ? "127.0.0.1" : "::1", port });
  }
  return [...ports.values()].sort((a, b) => a.port - b.port);
}
