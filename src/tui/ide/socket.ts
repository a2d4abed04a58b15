// Asks the editor's Codex extension what is open. Its answer goes to the model, so only the user's own socket is used.
import { statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { codeOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { maybe } from "../../host/lenient.ts";

const TIMEOUT_SECONDS = 5;
const MAX_FRAME_MB = 16;
const LENGTH_BYTES = 4;
const NO_EDITOR = "No editor answers. Open this project in one that has the Codex extension.";

const File = v.object({ label: v.optional(v.string(), ""), path: v.string() });
const Position = v.object({ line: v.number(), character: v.number() });
const IdeContext = v.object({
  activeFile: v.nullish(
    v.object({
      ...File.entries,
      selection: maybe(v.object({ start: Position, end: Position })),
      activeSelectionContent: v.nullish(v.string(), ""),
    }),
  ),
  openTabs: v.nullish(v.array(File), []),
});
export type IdeContext = v.InferOutput<typeof IdeContext>;

const Frame = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    type: v.string(),
    requestId: maybe(v.string()),
    error: maybe(v.string()),
    result: v.optional(v.unknown()),
  }),
);

function checkOwner(path: string): void {
  const socket = statSync(path, { throwIfNoEntry: false });
  if (!socket?.isSocket()) throw new UserError(NO_EDITOR);
  const folder = statSync(dirname(path));
  const user = process.getuid?.();
  if (socket.uid !== user || folder.uid !== user || folder.mode & 0o022)
    throw new UserError(`${path} is not used, because another user owns it or may write to its folder.`);
}

function send(socket: Socket, message: object): void {
  const body = Buffer.from(JSON.stringify(message));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(body.length);
  socket.write(Buffer.concat([length, body]));
}

/** Chunks are joined only once a whole length or body has arrived. */
async function* framesFrom(socket: Socket): AsyncGenerator<string> {
  let chunks: Buffer[] = [];
  let held = 0;
  let bodyLength: number | undefined;
  for await (const chunk of socket) {
    chunks.push(chunk);
    held += chunk.length;
    while (held >= (bodyLength ?? LENGTH_BYTES)) {
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      const taken = bodyLength ?? LENGTH_BYTES;
      if (bodyLength !== undefined) yield bytes.toString("utf8", 0, taken);
      bodyLength = bodyLength === undefined ? bytes.readUInt32LE() : undefined;
      if ((bodyLength ?? 0) > MAX_FRAME_MB * 2 ** 20)
        throw new UserError(`The editor sent over ${MAX_FRAME_MB} MB, which is the limit.`);
      chunks = [bytes.subarray(taken)];
      held -= taken;
    }
  }
}

async function ask(socket: Socket, workspaceRoot: string): Promise<IdeContext> {
  const requestId = crypto.randomUUID();
  const params = { workspaceRoot };
  send(socket, { type: "request", requestId, sourceClientId: "codex-tui", version: 0, method: "ide-context", params });
  for await (const text of framesFrom(socket)) {
    const frame = v.safeParse(Frame, text);
    if (!frame.success) throw new UserError("The editor sent something that is not a message.");
    const { type, requestId: id, error, result } = frame.output;
    // The extension asks each of its clients whether it can answer a request, and waits for all of them.
    if (type === "client-discovery-request")
      send(socket, { type: "client-discovery-response", requestId: id, response: { canHandle: false } });
    if (type !== "response" || id !== requestId) continue;
    if (error)
      throw new UserError(error === "no-client-found" ? NO_EDITOR : `The editor refused: ${error.slice(0, 200)}.`);
    const answer = v.safeParse(v.object({ ideContext: IdeContext }), result);
    if (!answer.success) throw new UserError("The editor's answer does not say what is open.");
    return answer.output.ideContext;
  }
  throw new UserError("The editor hung up without an answer.");
}

export async function readIdeContext(host: Pick<Host, "platform" | "codexHome">, cwd: string): Promise<IdeContext> {
  if (host.platform === "win32") throw new UserError("/ide is not available on Windows.");
  const path = join(host.codexHome, "ipc", "ipc.sock");
  checkOwner(path);
  const socket = connect({ path });
  const giveUp = () => socket.destroy(new UserError(`The editor did not answer within ${TIMEOUT_SECONDS} seconds.`));
  const timer = setTimeout(giveUp, TIMEOUT_SECONDS * 1000);
  try {
    return await ask(socket, cwd);
  } catch (error) {
    throw codeOf(error) ? new UserError(NO_EDITOR) : error;
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
