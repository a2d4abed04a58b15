// Sub-agents for the models without mail, which know them by id and send them plain messages.

import * as v from "valibot";
import spawnDescription from "../descriptions/spawn-agent.md" with { type: "text" };
import { jsonResult } from "../outcome.ts";
import { described, jsonTool, type Tool } from "../tool.ts";
import type { Team } from "./contracts.ts";

const common = { namespace: "multi_agent_v1", runsAlone: true, isDirect: true };
const id = described(v.string(), "An agent_id.");

export const multiAgentTools = (getTeam: () => Promise<Team>): Tool[] => [
  jsonTool({
    ...common,
    name: "spawn_agent",
    description: spawnDescription.trim(),
    parameters: {
      message: v.string(),
      fork_context: v.optional(described(v.boolean(), "Let it read this conversation.")),
      agent_type: v.optional(described(v.string(), "A role.")),
      model: v.optional(v.string()),
      reasoning_effort: v.optional(v.string()),
    },
    async run({ message, fork_context, agent_type: role, model, reasoning_effort: effort }) {
      const turns = fork_context ? Number.POSITIVE_INFINITY : 0;
      const { thread_id, path } = await (await getTeam()).spawn({
        message: { text: message },
        turns,
        role,
        model,
        effort,
      });
      return jsonResult({ agent_id: thread_id, nickname: path.split("/").at(-1) });
    },
  }),
  jsonTool({
    ...common,
    name: "send_input",
    description: "Gives a sub-agent a further message or task.",
    parameters: { target: id, message: v.string(), interrupt: v.optional(described(v.boolean(), "Stop it first.")) },
    async run({ target, message, interrupt }, context) {
      const team = await getTeam();
      if (interrupt) await team.interrupt(target);
      await team.assign(target, { text: message });
      return jsonResult({ submission_id: context.itemId });
    },
  }),
  jsonTool({
    ...common,
    name: "wait_agent",
    description: "Waits until one of these sub-agents has finished, and returns its answer.",
    parameters: { targets: v.pipe(v.array(id), v.minLength(1)), timeout_ms: v.optional(v.number()) },
    async run({ targets, timeout_ms }, context) {
      const team = await getTeam();
      const finished = () => targets.map((target) => team.find(target)).filter(({ status }) => status !== "running");
      const isOver = await team.wait(() => finished().length > 0, timeout_ms, context.signal);
      const status = Object.fromEntries(finished().map((agent) => [agent.thread_id, agent.status]));
      return jsonResult({ status, timed_out: !isOver });
    },
  }),
  jsonTool({
    ...common,
    name: "close_agent",
    description: "Stops a sub-agent and frees its place.",
    parameters: { target: id },
    async run({ target }) {
      const team = await getTeam();
      const { status } = team.find(target);
      await team.setClosed(target, true);
      return jsonResult({ previous_status: status });
    },
  }),
  jsonTool({
    ...common,
    name: "resume_agent",
    description: "Opens a closed sub-agent again.",
    parameters: { id },
    async run({ id }) {
      const team = await getTeam();
      await team.setClosed(id, false);
      return jsonResult({ status: team.find(id).status });
    },
  }),
];
