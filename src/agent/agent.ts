// The agent in this process. It answers each request by its entry in the table of handlers.
import { mergeRequests } from "../config/request.ts";
import type { Host } from "../host/host.ts";
import { sweepTemporaryFiles } from "../host/temporary-files.ts";
import type { Agent, Caller, FrontEnd } from "../protocol/agent.ts";
import type { Params, RequestName, Result } from "../protocol/requests.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { sandboxPrograms } from "../sandbox/bwrap.ts";
import { createHandlers } from "./handlers.ts";
import { Threads } from "./thread/threads.ts";

/** `defaults` are a server's own flags, which hold wherever a request does not say otherwise. */
export function createAgent(host: Host, frontEnd: FrontEnd, defaults: ConfigRequest = {}): Agent {
  const closing = new AbortController();
  const threads = new Threads(host, frontEnd);
  const handlers = createHandlers(host, frontEnd, threads, closing.signal);
  sweepTemporaryFiles(host.codexHome);
  // These are opened now, since an update may replace them before the first thread starts. A command reports a failure.
  Promise.try(sandboxPrograms, host).catch(() => {});
  return {
    async request<Name extends RequestName>(name: Name, given: Params<Name>, caller: Caller = frontEnd) {
      // An update is laid over its thread's settings, which hold the defaults already.
      const isWhole = "config" in given && name !== "thread/settings/update";
      const params = isWhole ? { ...given, config: mergeRequests(defaults, given.config ?? {}) } : given;
      return ((await handlers[name](params, caller)) ?? null) as Result<Name>;
    },
    close() {
      closing.abort();
      return threads.closeAll();
    },
  };
}
