// The app server, apart from how it is reached: a transport hands it connections, and their messages as text.
import { ThreadNotFound, UserError } from "../host/errors.ts";
import { check } from "../protocol/check.ts";
import { Client, type Receiver, type RequestId } from "./client.ts";
import { ClientHub, type HubOptions } from "./hub.ts";
import { METHODS } from "./methods/index.ts";
import { Notifier } from "./notifications.ts";

export class AppServer {
  readonly hub: ClientHub;
  private readonly notifier: Notifier;
  private readonly receiver: Receiver = {
    request: (client, name, params, id) => this.dispatch(client, name, params, id),
    answer: (client, id, result) => this.hub.questions.answer(client, id, result),
  };

  constructor(options: HubOptions) {
    this.hub = new ClientHub(options, (event) => this.notifier.translate(event));
    this.notifier = new Notifier(this.hub);
  }

  connect(write: (text: string) => void): Client {
    const client = new Client(write, this.receiver);
    this.hub.clients.add(client);
    return client;
  }

  private async dispatch(client: Client, name: string, given: unknown, requestId: RequestId): Promise<unknown> {
    if (!client.capabilities && name !== "initialize") throw new UserError("Not initialized");
    const method = Object.hasOwn(METHODS, name) ? METHODS[name] : undefined;
    if (!method) throw new UserError(`Invalid request: unknown variant \`${name}\`: codEx has no such method.`);
    if (method.experimental && !client.capabilities?.experimentalApi) {
      throw new UserError(`${name} requires experimentalApi capability`);
    }
    const params = check(method.params, given);
    if (params.problem !== undefined) throw new UserError(`Invalid request: ${name}: ${params.problem}`);
    using _ = method.answersFirst ? client.answerFirst() : undefined;
    try {
      return await method.run(params.output, { hub: this.hub, client, requestId, notifier: this.notifier });
    } catch (error) {
      // Clients look for these words, and then start a thread afresh.
      throw error instanceof ThreadNotFound ? new UserError(`thread not found: ${error.message}`) : error;
    }
  }
}
