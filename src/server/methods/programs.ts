// A client's own programs. `command/exec` runs one in the sandbox and answers at its end. `process/spawn` runs one
// outside it, answers at its start and tells of its end. Only that client can reach it, and it ends with the connection.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { flag, integer, text } from "../../protocol/fields.ts";
import { Argv, type OutputChunk, TerminalSize, TimeoutMs, VariableChanges } from "../../protocol/programs.ts";
import type { Params } from "../../protocol/requests.ts";
import { type Call, type Methods, method } from "../method.ts";
import { changeFrom, TurnSettings } from "../settings.ts";
import { absolutePath, base64, maybeText, Nothing } from "../shapes.ts";

const USUAL_TIMEOUT_MS = 10_000;
const USUAL_CAP_BYTES = 2 ** 20;
/** Output that is not streamed must fit in one message. */
const MOST_COLLECTED_BYTES = 8 * 2 ** 20;

const option = v.nullish(flag, false);
const Shared = v.object({
  command: Argv,
  env: v.nullish(VariableChanges, {}),
  tty: option,
  size: v.nullish(TerminalSize),
  streamStdin: option,
  streamStdoutStderr: option,
  timeoutMs: v.nullish(TimeoutMs),
  outputBytesCap: v.nullish(v.pipe(integer, v.minValue(0))),
});
const Input = { deltaBase64: v.nullish(base64, ""), closeStdin: option };

/** Each family of methods has its own name for a program's id. */
type IdField = "processId" | "processHandle";
const keyOf = (field: IdField, id: string): string => `${field} ${id}`;

interface Run {
  field: IdField;
  id: string;
  /** A limit that is absent is the usual one, and null is none. */
  params: v.InferOutput<typeof Shared>;
  place: Pick<Params<"program/start">, "config" | "cwd" | "isSandboxed">;
}

/** Requests that follow at once find the program, since it is registered before it has begun. */
function start({ hub: { agent }, client }: Call, { field, id, params, place }: Run) {
  const {
    command: argv,
    env,
    tty,
    size,
    streamStdin,
    timeoutMs = USUAL_TIMEOUT_MS,
    outputBytesCap: cap = USUAL_CAP_BYTES,
  } = params;
  const key = keyOf(field, id);
  if (client.programs.has(key)) throw new UserError(`${field}: A program with the id ${id} is still running.`);
  if (size && !tty) throw new UserError("size: Only a program with tty has a size.");
  const isStreamed = tty || params.streamStdoutStderr;
  const isOverMost = !isStreamed && (cap ?? Infinity) > MOST_COLLECTED_BYTES;
  const limits = { timeoutMs, outputBytesCap: isOverMost ? MOST_COLLECTED_BYTES : cap };
  const terminal = tty ? (size ?? { cols: 80, rows: 24 }) : undefined;
  const started = agent
    .request("program/start", { ...place, ...limits, argv, env, terminal, keepsInputOpen: streamStdin })
    .then(({ programId }) => programId);
  // A program that never began, or has just ended, needs no killing.
  const kill = () => void started.then((programId) => agent.request("program/kill", { programId })).catch(() => {});
  client.programs.set(key, { started, takesInput: tty || streamStdin, hasTerminal: tty, [Symbol.dispose]: kill });

  async function readToEnd() {
    using _ = { [Symbol.dispose]: () => void client.programs.delete(key) };
    const programId = await started;
    const collected: OutputChunk[] = [];
    const capReached = { stdout: false, stderr: false };
    const textOf = (wanted: OutputChunk["stream"]) =>
      Buffer.concat(
        collected
          .filter(({ stream }) => stream === wanted)
          .map(({ deltaBase64 }) => Buffer.from(deltaBase64, "base64")),
      ).toString();
    for (;;) {
      const { chunks, exitCode } = await agent.request("program/read", { programId });
      for (const chunk of chunks) {
        capReached[chunk.stream] ||= chunk.capReached;
        if (isStreamed)
          client.notify(place.isSandboxed ? "command/exec/outputDelta" : "process/outputDelta", {
            [field]: id,
            ...chunk,
          });
        else collected.push(chunk);
      }
      if (exitCode !== null)
        return { exitCode, stdout: textOf("stdout"), stderr: textOf("stderr"), capReached, isOverMost };
    }
  }
  return { started, ended: readToEnd() };
}

/** The three methods that reach a running program. */
function controls(field: IdField) {
  const Named: object = { [field]: text };
  const find = ({ client }: Call, params: Record<string, unknown>) => {
    const program = client.programs.get(keyOf(field, String(params[field])));
    if (!program) throw new UserError(`${field}: No program with the id ${params[field]} is running.`);
    return program;
  };
  return {
    write: method({
      params: v.looseObject({ ...Named, ...Input }),
      result: Nothing,
      async run({ deltaBase64, closeStdin, ...named }, call) {
        const { started, takesInput } = find(call, named);
        if (!takesInput) throw new UserError(`${field}: The program was started without streamStdin or tty.`);
        await call.hub.agent.request("program/write", { programId: await started, deltaBase64, closeStdin });
      },
    }),
    resize: method({
      params: v.looseObject({ ...Named, size: TerminalSize }),
      result: Nothing,
      async run({ size, ...named }, call) {
        const { started, hasTerminal } = find(call, named);
        if (!hasTerminal) throw new UserError(`${field}: The program was started without tty.`);
        await call.hub.agent.request("program/resize", { programId: await started, size });
      },
    }),
    kill: method({
      params: v.looseObject({ ...Named }),
      result: Nothing,
      async run(named, call) {
        await call.hub.agent.request("program/kill", { programId: await find(call, named).started });
      },
    }),
  };
}

const sandboxed = controls("processId");
const unsandboxed = controls("processHandle");

function refuseBoth(params: Record<string, unknown>, first: string, second: string): void {
  const isGiven = (name: string) => (params[name] ?? false) !== false;
  if (isGiven(first) && isGiven(second)) throw new UserError(`${first} cannot be combined with ${second}.`);
}

export const PROGRAM_METHODS: Methods = {
  "command/exec": method({
    params: v.object({
      ...Shared.entries,
      processId: maybeText,
      cwd: maybeText,
      sandboxPolicy: TurnSettings.sandboxPolicy,
      permissionProfile: maybeText,
      disableTimeout: option,
      disableOutputCap: option,
    }),
    result: v.object({ exitCode: v.number(), stdout: text, stderr: text }),
    async run(params, call) {
      const { processId, cwd, sandboxPolicy, permissionProfile: permissions } = params;
      refuseBoth(params, "sandboxPolicy", "permissionProfile");
      refuseBoth(params, "timeoutMs", "disableTimeout");
      refuseBoth(params, "outputBytesCap", "disableOutputCap");
      if (!processId && (params.tty || params.streamStdin || params.streamStdoutStderr))
        throw new UserError("processId: A program with tty or streams needs one.");
      const timeoutMs = params.disableTimeout ? null : (params.timeoutMs ?? undefined);
      const outputBytesCap = params.disableOutputCap ? null : (params.outputBytesCap ?? undefined);
      // As in Codex, the workspace is the server's folder, unless a profile is named.
      const config = changeFrom({ sandboxPolicy, permissions, cwd: permissions && cwd });
      const place = { config, cwd: permissions ? undefined : (cwd ?? undefined), isSandboxed: true };
      const run = { id: processId ?? crypto.randomUUID(), params: { ...params, timeoutMs, outputBytesCap }, place };
      const { capReached, isOverMost, ...result } = await start(call, { field: "processId", ...run }).ended;
      if (!isOverMost || !(capReached.stdout || capReached.stderr)) return result;
      throw new UserError(
        `The program ended with status ${result.exitCode}, and printed over ${MOST_COLLECTED_BYTES / 2 ** 20} MB. Set streamStdoutStderr.`,
      );
    },
  }),
  "command/exec/write": sandboxed.write,
  "command/exec/resize": sandboxed.resize,
  "command/exec/terminate": sandboxed.kill,

  "process/spawn": method({
    params: v.object({ ...Shared.entries, processHandle: v.pipe(text, v.nonEmpty()), cwd: absolutePath }),
    result: Nothing,
    experimental: true,
    answersFirst: true,
    async run(params, call) {
      const { processHandle, cwd } = params;
      const place = { config: {}, cwd, isSandboxed: false };
      const { started, ended } = start(call, { field: "processHandle", id: processHandle, params, place });
      const tell = ({ exitCode, stdout, stderr, capReached }: Awaited<typeof ended>) =>
        call.client.notify("process/exited", {
          processHandle,
          exitCode,
          stdout,
          stderr,
          stdoutCapReached: capReached.stdout,
          stderrCapReached: capReached.stderr,
        });
      // A failure to start is this request's answer.
      ended.then(tell, () => {});
      await started;
    },
  }),
  "process/writeStdin": { ...unsandboxed.write, experimental: true },
  "process/resizePty": { ...unsandboxed.resize, experimental: true },
  "process/kill": { ...unsandboxed.kill, experimental: true },
};
