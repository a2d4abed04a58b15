// A command in the transcript, whether the model runs it or the person does.
import type { CommandItem } from "../../protocol/items.ts";
import type { Session } from "../../shell/terminals.ts";

export function startedCommand(id: string, argv: string[], cwd: string): CommandItem {
  return {
    type: "commandExecution",
    id,
    argv,
    cwd,
    status: "inProgress",
    aggregatedOutput: "",
    exitCode: null,
    durationMs: null,
  };
}

/** Resolves, when the command has ended, to what its item gains. */
export async function endedCommand(session: Session): Promise<Partial<CommandItem>> {
  const startedAt = performance.now();
  const exitCode = await session.exited;
  const durationMs = Math.round(performance.now() - startedAt);
  return {
    status: exitCode === 0 ? "completed" : "failed",
    aggregatedOutput: session.transcript(),
    exitCode,
    durationMs,
  };
}
