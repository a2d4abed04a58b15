// Downloads a model through Ollama, which resumes a pull that was stopped.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as v from "valibot";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Server } from "../server.ts";

const Line = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    status: v.optional(v.string(), ""),
    completed: v.optional(v.number(), 0),
    total: v.optional(v.number(), 0),
    error: v.optional(v.string()),
  }),
);

/** A step of the pull. A step that downloads a file counts its bytes. */
export type PullProgress = Omit<v.InferOutput<typeof Line>, "error">;

export async function pullModel(server: Server, model: string, report: (step: PullProgress) => void): Promise<void> {
  try {
    const { body } = await server.request("../api/pull", new AbortController().signal, { model });
    for await (const line of createInterface({ input: Readable.from(body ?? []) })) {
      const step = v.parse(Line, line);
      if (step.error) throw new Error(step.error);
      if (step.status === "success") return;
      report(step);
    }
    throw new Error("it stopped before the end. Run the same command to go on.");
  } catch (error) {
    throw new UserError(`Ollama could not download ${model}: ${messageOf(error)}`);
  }
}
