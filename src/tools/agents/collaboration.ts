// Sub-agents for the models that know them by name and exchange mail with them.

import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import type { ModelInfo } from "../../model/catalog/catalog.ts";
import type { JsonSchema } from "../../protocol/tool.ts";
import spawnDescription from "../descriptions/spawn-agent.md" with { type: "text" };
import { jsonResult } from "../outcome.ts";
import { reservedSchema } from "../reserved.ts";
import { type CallContext, described, jsonTool, type Tool } from "../tool.ts";
import type { Payload, Team } from "./contracts.ts";

const common = { runsAlone: true, isDirect: true };
const target = described(v.string(), "A path such as /root/tests, or the name of an agent of yours.");
const message = described(v.string(), "What the agent reads.");

const ObjectSchemaText = v.pipe(v.string(), v.parseJson(), v.looseObject({ type: v.literal("object") }));

/** The catalogue knows the schema that the service expects of a model, so it wins. One that is malformed is ignored. */
function conform(tool: Tool, model: ModelInfo, namespace: string): Tool {
  if (tool.input.kind !== "json") return tool;
  const override = model.model_messages?.tools?.multi_agent?.[tool.name];
  const given = v.safeParse(ObjectSchemaText, override?.parameters);
  const schema: JsonSchema = given.success ? given.output : tool.input.schema;
  if (schema.properties?.message) schema.properties.message.encrypted = true;
  const description = override?.description ?? tool.description;
  return { ...tool, namespace, description, input: { kind: "json", schema: reservedSchema(schema) } };
}

const payloadOf = (text: string, { sealedArguments }: CallContext): Payload => ({
  text,
  isSealed: sealedArguments?.length !== 0,
});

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
      reasoning_effort: v.optional(described(v.string(), "Default: yours.")),
      agent_type: v.optional(described(v.string(), "A role.")),
    },
    async run({ task_name: name, message, fork_turns, model, reasoning_effort: effort, agent_type: role }, context) {
      const turns = turnsOf(fork_turns);
      const { path } = await (await getTeam()).spawn({
        name,
        message: payloadOf(message, context),
        turns,
        model,
        effort,
        role,
      });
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

export const collaborationTools = (getTeam: () => Promise<Team>, config: Config, model: ModelInfo): Tool[] =>
  [
    spawnTool(getTeam, config.roles.length > 0),
    jsonTool({
      ...common,
      name: "send_message",
      description: "Leaves mail for an agent. An idle one reads it with its next task.",
      parameters: { target, message },
      async run({ target, message }, context) {
        await (await getTeam()).send(target, payloadOf(message, context));
        return { output: "" };
      },
    }),
    jsonTool({
      ...common,
      name: "followup_task",
      description: "Gives a sub-agent another task, and sets it working if it is idle.",
      parameters: { target, message },
      async run({ target, message }, context) {
        await (await getTeam()).assign(target, payloadOf(message, context));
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
      parameters: { path_prefix: v.optional(described(v.string(), "Lists only the agents under this path.")) },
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
  ]
    .map((tool) => conform(tool, model, config.teamNamespace))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
