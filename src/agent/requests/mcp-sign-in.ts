// Signing in to an MCP server for a front end, which shows the page and then waits for the outcome.
import { loadConfig } from "../../config/load.ts";
import { loadMcpServers, loadPlugins } from "../../extensions/load.ts";
import { discoverSignIn, signIn } from "../../extensions/mcp/login.ts";
import { isHttp } from "../../extensions/mcp/servers.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { Params, Result } from "../../protocol/requests.ts";

export class McpSignIns {
  private readonly pending = new Map<string, Promise<void>>();

  constructor(private readonly host: Host) {}

  async start({
    config: request,
    name,
    scopes,
    timeoutSecs,
  }: Params<"mcpServer/login/start">): Promise<Result<"mcpServer/login/start">> {
    const { host } = this;
    const config = loadConfig(host, request);
    const servers = await loadMcpServers(host, config, await loadPlugins(host, config, []), []);
    const found = servers.find((server) => server.name === name);
    if (!found) throw new UserError(`There is no MCP server named ${name}.`);
    if (found.disabledReason) throw new UserError(`${name} is disabled: ${found.disabledReason}.`);
    if (!isHttp(found)) throw new UserError(`${name} has no url, so it has no sign-in.`);
    const server = { ...found, scopes: scopes ?? found.scopes };
    const page = Promise.withResolvers<string>();
    const done = discoverSignIn(server, host).then((offer) => {
      if (!offer.isOffered) throw new UserError("It offers no sign-in.");
      return signIn(server, offer, { host, settings: config.settings, show: page.resolve, seconds: timeoutSecs });
    });
    done.catch((error) => page.reject(new UserError(`Cannot sign in to ${name}. ${messageOf(error)}`)));
    const authorizationUrl = await page.promise;
    const loginId = crypto.randomUUID();
    this.pending.set(loginId, done);
    return { loginId, authorizationUrl };
  }

  async wait(loginId: string): Promise<void> {
    const done = this.pending.get(loginId);
    if (!done) throw new UserError(`There is no sign-in ${loginId}.`);
    await done.finally(() => this.pending.delete(loginId));
  }
}
