// The agent in this process. It answers each request by its entry in the table of handlers.
import { mergeRequests } from "../config/request.ts";
import type { Host } from "../host/host.ts";
import { sweepTemporaryFiles } from "../host/temporary-files.ts";
import type { Agent, Caller, FrontEnd } from "../protocol/agent.ts";
import type { Params, RequestName, Result } from "../protocol/requests.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { sandboxPrograms } from "../sandbox/bwrap.ts";
import { createHandlers, type Handlers } from "./handlers.ts";
import { Threads } from "./thread/threads.ts";

/** `startFlags` are a server's own flags, which hold wherever a request does not say otherwise. */
export function createAgent(host: Host, frontEnd: FrontEnd, startFlags: ConfigRequest = {}): Agent {
  let defaults = startFlags;
  const closing = new AbortController();
  const threads = new Threads(host, frontEnd);
  const handlers: Handlers = {
    ...createHandlers(host, frontEnd, threads, closing.signal),
    async "config/defaults/update"({ skillRoots, featureDefaults }) {
      const change = {
        skillRoots,
        featureDefaults: featureDefaults && { ...defaults.featureDefaults, ...featureDefaults },
      };
      defaults = mergeRequests(defaults, change);
      await threads.updateAll(change);
    },
  };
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
