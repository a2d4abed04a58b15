// Sub-agents for the models that know them by name and exchange mail with them.

import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import spawnDescription from "../descriptions/spawn-agent.md" with { type: "text" };
import { jsonResult } from "../outcome.ts";
import { described, jsonTool, type Tool } from "../tool.ts";
import type { Team } from "./contracts.ts";

const common = { namespace: "collaboration", runsAlone: true, isDirect: true };
const target = described(v.string(), "A path such as /root/tests, or the name of an agent of yours.");
const message = v.string();

/** The schemas are Codex's to the letter, since the provider acts on them. */
function conform(tool: Tool): Tool {
  if (tool.input.kind !== "json") return tool;
  const { schema } = tool.input;
  if (schema.properties?.message) schema.properties.message.encrypted = true;
  if (schema.required?.length === 0) delete schema.required;
  return tool;
}

function spawnTool(getTeam: () => Promise<Team>, offersRoles: boolean): Tool {
  const tool = jsonTool({
    ...common,
    name: "spawn_agent",
    description: spawnDescription.trim(),
    parameters: {
      task_name: described(v.string(), "Lower-case letters, digits and _."),
      message,
      fork_turns: v.optional(
        described(v.string(), 'How many of your turns it knows: "all" (default), "none" or a number.'),
      ),
      model: v.optional(described(v.string(), "Default: yours.")),
      reasoning_effort: v.optional(v.string()),
      agent_type: v.optional(described(v.string(), "A role.")),
    },
    async run({ task_name: name, message, fork_turns, model, reasoning_effort: effort, agent_type: role }) {
      const turns = turnsOf(fork_turns);
      const { path } = await (await getTeam()).spawn({ name, message, turns, model, effort, role });
      return jsonResult({ task_name: path });
    },
  });
  if (!offersRoles && tool.input.kind === "json") delete tool.input.schema.properties?.agent_type;
  return tool;
}

function turnsOf(given = "all"): number {
  if (!/^(all|none|\d+)$/.test(given)) throw new UserError('fork_turns must be "all", "none" or a number.');
  return given === "all" ? Number.POSITIVE_INFINITY : given === "none" ? 0 : Number(given);
}

export const collaborationTools = (getTeam: () => Promise<Team>, offersRoles: boolean): Tool[] =>
  [
    spawnTool(getTeam, offersRoles),
    jsonTool({
      ...common,
      name: "send_message",
      description: "Leaves mail for an agent. An idle one reads it with its next task.",
      parameters: { target, message },
      async run({ target, message }) {
        await (await getTeam()).send(target, message);
        return { output: "" };
      },
    }),
    jsonTool({
      ...common,
      name: "followup_task",
      description: "Gives a sub-agent another task, and sets it working if it is idle.",
      parameters: { target, message },
      async run({ target, message }) {
        await (await getTeam()).assign(target, message);
        return { output: "" };
      },
    }),
    jsonTool({
      ...common,
      name: "wait_agent",
      description: "Waits for mail from any agent. The mail follows this call's output.",
      parameters: { timeout_ms: v.optional(described(v.number(), "10000 to 3600000. Default 30000.")) },
      async run({ timeout_ms }, context) {
        const team = await getTeam();
        const isOver = await team.wait(() => team.hasNews(), timeout_ms, context.signal);
        const running = team.list().filter(({ status }) => status === "running").length;
        const message = `${isOver ? "The wait is over" : "No mail yet"}. Sub-agents running: ${running}.`;
        return jsonResult({ message, timed_out: !isOver });
      },
    }),
    jsonTool({
      ...common,
      name: "list_agents",
      description: "Lists the agents and their states.",
      parameters: { path_prefix: v.optional(v.string()) },
      async run({ path_prefix: prefix = "" }) {
        const agents = [{ path: "/root", status: "running" }, ...(await getTeam()).list()]
          .filter(({ path }) => path.startsWith(prefix))
          .map(({ path, status }) => ({ agent_name: path, agent_status: status }));
        return jsonResult({ agents });
      },
    }),
    jsonTool({
      ...common,
      name: "interrupt_agent",
      description: "Stops a sub-agent's turn. It can still be given tasks.",
      parameters: { target },
      async run({ target }) {
        const team = await getTeam();
        const { status } = team.find(target);
        await team.interrupt(target);
        return jsonResult({ previous_status: status });
      },
    }),
  ].map(conform);
