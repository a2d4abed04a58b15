// Reads what a client asks of the proxy, in HTTP or in SOCKS5, and answers in the same protocol.
import { once } from "node:events";
import type { Socket } from "node:net";
import { UserError } from "../../host/errors.ts";
import { canonicalHost, type Target } from "./hosts.ts";

const MAX_HEAD_BYTES = 2 ** 16;
const SOCKS = 5;
const SOCKS_CONNECT = 1;
const SOCKS_REPLIES = { granted: 0, refused: 2, failed: 4, unsupported: 7 };
/** Only well-formed lines are passed on, so that the user's own proxy cannot read another host or request into them. */
const REQUEST_LINE = /^([\w-]+) ([!-~\x80-\xff]+) (HTTP\/1\.[01])$/;
const HEADER = /^[!-9;-~]+:/;
const FRAMING_HEADERS = /^(content-length|transfer-encoding|upgrade):/i;
const HOP_HEADERS = /^(host|connection|keep-alive|proxy-connection|proxy-authorization):/i;

/** A plain HTTP request, as the server is to get it. */
interface PlainRequest {
  method: string;
  path: string;
  version: string;
  headers: string[];
  /** It is absent if the head does not tell where the request ends. */
  bodyBytes: number | undefined;
}

export interface ProxyRequest {
  target: Target;
  /** A request that is not plain HTTP asks for a tunnel. */
  plain?: PlainRequest;
  accept(): void;
  reject(why: "refused" | "failed", message: string): void;
}

/** Takes the first bytes of a socket, as many as `lengthOf` says once it can tell. The rest stays unread. */
async function take(socket: Socket, lengthOf: (bytes: Buffer) => number | undefined): Promise<Buffer> {
  const closed = new AbortController();
  const giveUp = () => closed.abort();
  socket.once("close", giveUp).once("end", giveUp);
  for (let bytes = Buffer.alloc(0); bytes.length <= MAX_HEAD_BYTES; ) {
    const chunk: Buffer | null = socket.read();
    if (!chunk) await once(socket, "readable", closed);
    else bytes = Buffer.concat([bytes, chunk]);
    const length = lengthOf(bytes) ?? Infinity;
    if (length > bytes.length) continue;
    socket.off("close", giveUp).off("end", giveUp);
    if (length < bytes.length) socket.unshift(bytes.subarray(length));
    return bytes.subarray(0, length);
  }
  throw new UserError("The head of the request is too long.");
}

function endOfHead(bytes: Buffer): number | undefined {
  const end = bytes.indexOf("\r\n\r\n");
  return end < 0 ? undefined : end + 4;
}

export async function takeHead(socket: Socket): Promise<string> {
  return (await take(socket, endOfHead)).toString("latin1");
}

function targetOf(name: string, port: number, protocol: Target["protocol"]): Target {
  const host = canonicalHost(name);
  if (!host || !(port > 0 && port < 2 ** 16)) throw new UserError("The request names no host and port.");
  return { host, port, protocol };
}

function bodyBytesOf(headers: string[]): number | undefined {
  const [only = "Content-Length: 0", second] = headers.filter((header) => FRAMING_HEADERS.test(header));
  const length = /^content-length: *(\d+) *$/i.exec(only)?.[1];
  return length && !second ? Number(length) : undefined;
}

function httpRequest(socket: Socket, head: string): ProxyRequest {
  const [line = "", ...headers] = head.trimEnd().split(/[\r\n]+/);
  const [, method = "", address = "", version = ""] = REQUEST_LINE.exec(line) ?? [];
  const reject: ProxyRequest["reject"] = (why, message) => {
    const status = why === "refused" ? "403 Forbidden" : "502 Bad Gateway";
    const fields = `Content-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(message) + 1}\r\nConnection: close`;
    socket.end(`HTTP/1.1 ${status}\r\n${fields}\r\n\r\n${message}\n`);
  };
  if (method === "CONNECT") {
    const [, host = "", port] = /^(.+):(\d+)$/.exec(address) ?? [];
    const accept = () => void socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    return { target: targetOf(host, Number(port), "https"), accept, reject };
  }
  const [, origin = "", path = ""] = /^(http:\/\/[^/?#]+)(.*)$/i.exec(address) ?? [];
  const url = URL.parse(origin);
  if (!url) {
    const message = "The proxy takes only http:// addresses and CONNECT. A program must ask for HTTPS by CONNECT.";
    reject("failed", message);
    throw new UserError(message);
  }
  // The connection closes after one request, since the client's next could be meant for another host.
  const own = [`Host: ${url.host}`, "Connection: close"];
  const others = headers.filter((header) => HEADER.test(header) && !HOP_HEADERS.test(header));
  const plain = {
    method,
    path: path.replace(/^\/?/, "/"),
    version,
    headers: [...own, ...others],
    bodyBytes: bodyBytesOf(others),
  };
  const target = targetOf(url.hostname, Number(url.port || 80), "http");
  return { target, plain, accept() {}, reject };
}

/** A request is four bytes, an address of the kind that the fourth names, and a port. */
function socksLength([, , , kind, nameLength]: Buffer): number | undefined {
  return nameLength === undefined ? undefined : 6 + (kind === 1 ? 4 : kind === 4 ? 16 : 1 + nameLength);
}

async function socksRequest(socket: Socket): Promise<ProxyRequest> {
  socket.write(Uint8Array.of(SOCKS, 0));
  const bytes = await take(socket, socksLength);
  const reply = (code: keyof typeof SOCKS_REPLIES) => Uint8Array.of(SOCKS, SOCKS_REPLIES[code], 0, 1, 0, 0, 0, 0, 0, 0);
  if (bytes[1] !== SOCKS_CONNECT) {
    socket.write(reply("unsupported"));
    throw new UserError("The proxy only makes TCP connections.");
  }
  const address = bytes.subarray(4, -2);
  const asIpv6 = () => address.toString("hex").replace(/(.{4})(?!$)/g, "$1:");
  const host = bytes[3] === 1 ? address.join(".") : bytes[3] === 4 ? asIpv6() : address.subarray(1).toString();
  return {
    target: targetOf(host, bytes.readUInt16BE(bytes.length - 2), "socks5_tcp"),
    accept: () => void socket.write(reply("granted")),
    reject: (why) => void socket.end(reply(why)),
  };
}

/** Rejects if the client speaks neither protocol. */
export async function readRequest(socket: Socket): Promise<ProxyRequest> {
  const first = await take(socket, (bytes) => (bytes[0] === SOCKS ? 2 + (bytes[1] ?? Infinity) : endOfHead(bytes)));
  return first[0] === SOCKS ? socksRequest(socket) : httpRequest(socket, first.toString("latin1"));
}
