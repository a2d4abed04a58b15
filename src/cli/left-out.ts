// The commands of Codex that codEx leaves out, and why. Without this list, each would go to the model as a prompt.

const NEEDS_SERVICE = "It needs a service of OpenAI's that codEx does not contact.";
const NO_DATABASE = "It reads rollouts as they are, and has no database to migrate.";
const INTERNAL = "It serves the inner workings of Codex.";

export const LEFT_OUT: Record<string, string> = {
  app: "It opens OpenAI's desktop app, which is closed.",
  cloud: NEEDS_SERVICE,
  "cloud-tasks": NEEDS_SERVICE,
  apply: `${NEEDS_SERVICE} To apply a diff, use git apply.`,
  "remote-control": `${NEEDS_SERVICE} To reach another machine, use --remote.`,
  "exec-server": "Commands run where the agent does. To work on another machine, use --remote.",
  "mcp-server": "To drive codEx from a program, use codex app-server.",
  "migrate-rollouts": NO_DATABASE,
  "migrate-nfs-db": NO_DATABASE,
  "responses-api-proxy": INTERNAL,
  "stdio-to-uds": INTERNAL,
  "tcp-tunnel": INTERNAL,
  "debug app-server": INTERNAL,
  "app-server daemon enable-remote-control": NEEDS_SERVICE,
  "app-server daemon disable-remote-control": NEEDS_SERVICE,
};
