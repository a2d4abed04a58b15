// What has been published. Every download is bounded in size and in silence, and an archive matches its checksum.
import { messageOf, UserError } from "../host/errors.ts";
import { decodeText } from "../host/files.ts";
import type { Env } from "../host/host.ts";
import { httpRequest, waitAskedBy } from "../host/http.ts";
import { STAMP, VERSION } from "../host/identity.ts";

export interface Release {
  version: string;
  url: string;
  /** The archive's SHA-256. */
  digest: string;
}

/** `total` is 0 when the server does not say. */
export type OnProgress = (received: number, total: number) => void;

const MAX_ARCHIVE_MB = 256;
const MAX_TEXT_MB = 4;
const MAX_REDIRECTS = 5;
const SILENCE_SECONDS = 60;

/** The address of the releases, for a person to visit. */
export const RELEASES_PAGE: string = STAMP.repository ? `${STAMP.repository}/releases` : "the project's releases";

function sourceOf(env: Env): { api: string; downloads: string } {
  const { repository } = STAMP;
  const api = env.CODEX_API_BASE_URL || repository?.replace("//github.com/", "//api.github.com/repos/");
  const downloads = env.CODEX_RELEASES_BASE_URL || (repository && `${repository}/releases/download`);
  if (api && downloads) return { api: api.replace(/\/$/, ""), downloads: downloads.replace(/\/$/, "") };
  throw new UserError(`This build of codEx does not know where its releases are published. Set
  CODEX_API_BASE_URL=https://api.github.com/repos/OWNER/NAME
  CODEX_RELEASES_BASE_URL=https://github.com/OWNER/NAME/releases/download`);
}

/** GitHub gives 403 or 429 for a rate limit. It names a reset time in every answer, which counts once nothing remains. */
function reasonFor({ status, headers }: Response): string {
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const asked = waitAskedBy(headers);
  if (status === 429 || (status === 403 && (isSpent || asked !== undefined))) {
    const waitMs = asked ?? (isSpent ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0);
    const minutes = Math.ceil(waitMs / 60_000);
    const when = minutes > 1 ? `${minutes} minutes` : "a minute";
    return `GitHub's rate limit for your network address is used up. Try again in ${when}.`;
  }
  const meaning = status === 404 ? ", so no such release or file is published" : "";
  return `the server answered with status ${status}${meaning}.`;
}

/** GitHub keeps a release's files on another host. */
async function followRedirects(address: string, env: Env, signal: AbortSignal): Promise<Response> {
  const headers = { "User-Agent": `codEx/${VERSION}` };
  for (let url = new URL(address), hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await httpRequest(url, { method: "GET", headers, signal }, env);
    if (response.ok) return response;
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!location) throw new Error(reasonFor(response));
    const next = new URL(location, url);
    if (![url.protocol, "https:"].includes(next.protocol)) throw new Error("it redirects to an insecure address.");
    url = next;
  }
  throw new Error("it redirects too many times.");
}

async function download(url: string, maxMb: number, env: Env, onProgress?: OnProgress): Promise<Buffer> {
  const request = new AbortController();
  const giveUp = () => request.abort(new Error(`the server was silent for ${SILENCE_SECONDS} seconds.`));
  const silence = setTimeout(giveUp, SILENCE_SECONDS * 1000);
  try {
    const response = await followRedirects(url, env, request.signal);
    const total = Number(response.headers.get("content-length"));
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.body ?? []) {
      silence.refresh();
      received += chunk.length;
      if (Math.max(received, total) > maxMb * 2 ** 20) throw new Error(`it is larger than ${maxMb} MB.`);
      chunks.push(chunk);
      onProgress?.(received, total);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw new UserError(`Cannot download ${url}: ${messageOf(error)}`);
  } finally {
    clearTimeout(silence);
    request.abort();
  }
}

export async function latestRelease(target: string, env: Env): Promise<Release> {
  const { api, downloads } = sourceOf(env);
  const find = async (url: string, pattern: RegExp, what: string) => {
    const found = decodeText(await download(url, MAX_TEXT_MB, env)).match(pattern)?.[1];
    if (!found) throw new UserError(`${url} does not hold ${what}.`);
    return found;
  };
  const tagName = /"tag_name"\s*:\s*"rust-v(\d+\.\d+\.\d+[\w.+-]*)"/;
  const version = await find(`${api}/releases/latest`, tagName, "a tag_name such as rust-v0.160.0");
  const url = `${downloads}/rust-v${version}/codex-${target}.tar.gz`;
  const digest = await find(`${url}.sha256`, /^\s*([\da-f]{64})\b/i, "a SHA-256 checksum");
  return { version, url, digest: digest.toLowerCase() };
}

export async function downloadArchive({ url, digest }: Release, env: Env, onProgress?: OnProgress): Promise<Buffer> {
  const archive = await download(url, MAX_ARCHIVE_MB, env, onProgress);
  if (Bun.SHA256.hash(archive, "hex") !== digest) throw new UserError(`${url} does not match its checksum.`);
  return archive;
}
