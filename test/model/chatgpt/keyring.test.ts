import { expect, test } from "bun:test";
import { ChatGptBox } from "../../support/chatgpt.ts";
import { isInstalled, startKeyring } from "../../support/keyring.ts";
import { httpError } from "../../support/model.ts";

test.if(!!isInstalled)(
  "a sign-in in the keyring is used, refreshed and removed, and never reaches a file",
  async () => {
    const box = new ChatGptBox({ config: 'cli_auth_credentials_store = "keyring"' });
    await startKeyring(box);
    await box.run(["login", "--device-auth"]);
    await box.turn([httpError(401)]);
    await box.turn();
    const [rejected, renewed, later] = box.model.requests.map(({ headers }) => headers.authorization);
    expect([renewed === rejected, later === renewed, box.has(box.authPath)]).toEqual([false, true, false]);
    await box.run(["logout"]);
    expect(box.model.requestsTo("/oauth/revoke")[0].body.token).toBe(box.refreshToken);
    await box.run(["login", "status"], { status: 1 });
  },
);
