// The network proxy, against servers in a network of the test's own. 203.0.113.0/24 stands for the internet there.
import { expect, test } from "bun:test";
import { connect } from "node:net";
import { listen, splice } from "../../src/sandbox/network/bridge.ts";
import { descendantsOf, readProc } from "../../src/shell/process-tree.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { having } from "../support/effects.ts";
import { call, say, sh } from "../support/model.ts";
import { offline } from "../support/offline.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const HOSTS = `127.0.0.1 localhost rebound.pub.test
203.0.113.7 pub.test a.pub.test bad.pub.test other.test
203.0.113.9 alias.pub.test
10.1.2.3 intranet.test inner.pub.test`;
const ROUTES = ["203.0.113.0/24", "10.1.2.0/24"];

const configWith = (domains, more = "") => `sandbox_mode = "workspace-write"
sandbox_workspace_write.network_access = true
features.network_proxy = { enabled = true, domains = { ${domains} }${more} }`;

/** It listens on every address, and notes who asked for what. */
function internet() {
  const seen = [];
  const server = Bun.serve({
    port: 80,
    async fetch(request) {
      seen.push(request.headers.get("host"));
      return new Response(request.method === "POST" ? `got ${(await request.bytes()).length}` : "PONG");
    },
  });
  afterTest(() => server.stop(true));
  return seen;
}

/** Runs curl with each key as its arguments, in one sandbox. Resolves to what the sandbox has said. */
async function expectAnswers(box, expected) {
  const list = Object.keys(expected);
  const script = list.map((args) => `echo "$(curl -sf -m 20 ${args} || echo no)"`).join("\n");
  const { stdout, stderr } = await box.run(["sandbox", "-s", "workspace-write", "--", "sh", "-c", script]);
  const answers = stdout.trim().split("\n");
  expect(Object.fromEntries(list.map((args, index) => [args, answers[index]])), stderr).toEqual(expected);
  return stderr;
}

const SOCKS = '-x "$ALL_PROXY"';
const FETCH = "curl -sS http://other.test/";

offline(
  import.meta.path,
  () => {
    test("listed hosts are reached by HTTP, by a tunnel and by SOCKS5, and no others", async () => {
      const seen = internet();
      const box = new Box({
        config: configWith('"**.pub.test" = "allow", "BAD.pub.test" = "deny", "203.0.113.9" = "deny"'),
      });
      box.write("upload", "x".repeat(3_000_000));
      const ways = (host, answer) => ["", "-p ", `${SOCKS} `].map((flags) => [`${flags}${host}`, answer]);
      const stderr = await expectAnswers(box, {
        ...Object.fromEntries([...ways("pub.test", "PONG"), ...ways("A.pub.test.", "PONG")]),
        ...Object.fromEntries(
          ["other.test", "bad.pub.test.", "alias.pub.test", "203.0.113.7"].flatMap((host) => ways(host, "no")),
        ),
        "--data-binary @upload pub.test": "got 3000000",
        "-H 'Host: other.test' pub.test": "PONG",
        "--noproxy '*' 203.0.113.7": "no",
        "pub.test:81": "no",
      });
      expect(new Set(seen.map((host) => host.toLowerCase()))).toEqual(new Set(["pub.test", "a.pub.test."]));
      expect(stderr).toContain("other.test is not on the list of hosts");
      expect(stderr).toContain("Cannot reach pub.test");
    });

    test("a private address needs an entry of its own, however it is named", async () => {
      internet();
      const box = new Box({ config: configWith('"*" = "allow", "intranet.test" = "allow"') });
      const names = [
        "inner.pub.test",
        "rebound.pub.test",
        "10.1.2.3",
        "localhost",
        "0.0.0.0",
        "[::1]",
        "[::ffff:a01:203]",
      ];
      const stderr = await expectAnswers(box, {
        "other.test": "PONG",
        "intranet.test": "PONG",
        ...Object.fromEntries(
          names.flatMap((name) => ["", SOCKS].map((flags) => [`--noproxy '' -g ${flags} '${name}'`, "no"])),
        ),
      });
      expect(stderr).toContain("inner.pub.test is at 10.1.2.3, which is a private address");
    });

    test("a program that asks for HTTPS without a tunnel, as some versions of axios do, is told why not", async () => {
      const box = new Box({ config: configWith('"pub.test" = "allow"') });
      const script = "curl -s --request-target https://pub.test/ pub.test";
      const said = await box.run(["sandbox", "-s", "workspace-write", "--", "sh", "-c", script]);
      expect([said.stdout, said.stderr]).toEqual(Array(2).fill(having("must ask for HTTPS by CONNECT")));
    });

    test("the limited mode lets only plain requests that read through", async () => {
      internet();
      const box = new Box({ config: configWith('"pub.test" = "allow"', ', mode = "limited"') });
      await expectAnswers(box, {
        "pub.test": "PONG",
        "-d x pub.test": "no",
        "-p pub.test": "no",
        [`${SOCKS} pub.test`]: "no",
      });
    });

    test("the machine's own proxy is used, with its password, which commands do not get", async () => {
      internet();
      const heads = [];
      const upstream = await listen({ host: "127.0.0.1", port: 0 }, (client) =>
        client.once("data", (head) => {
          heads.push(String(head));
          const server = connect(80, "127.0.0.1");
          if (String(head).startsWith("CONNECT")) client.write("HTTP/1.1 200 OK\r\n\r\n");
          else server.write(head);
          splice(client, server);
        }),
      );
      afterTest(() => upstream[Symbol.dispose]());
      const box = new Box({ config: configWith('"far.test" = "allow"') });
      box.env.all_proxy = `http://me:p%40ss@127.0.0.1:${upstream.port}`;
      await expectAnswers(box, {
        "'far.test/a?b'": "PONG",
        "-d four -H 'Connection : keep-alive' far.test": "got 4",
        "-X 'GET\thttp://other.test/' far.test": "no",
        "-p far.test": "PONG",
        "-d chunks -H 'Transfer-Encoding: chunked' far.test": "got 6",
        "other.test": "no",
      });
      expect(heads).toEqual(Array(4).fill(having(`Proxy-Authorization: Basic ${btoa("me:p@ss")}\r\n`)));
      expect(heads[1].match(/^connection.*/gim)).toEqual(["Connection: close"]);
      expect(heads.map((head) => head.split(" HTTP/")[0])).toEqual([
        "GET http://far.test/a?b",
        "POST http://far.test/",
        "CONNECT far.test:80",
        "CONNECT far.test:80",
      ]);
    });

    test("the machine's own proxy gets nothing that follows a request's body", async () => {
      const received = Promise.withResolvers();
      const upstream = await listen({ host: "127.0.0.1", port: 0 }, (client) => {
        let text = "";
        client.on("data", (bytes) => {
          text += bytes;
          if (text.includes("body")) client.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
        });
        client.on("end", () => received.resolve(text)).on("close", () => received.resolve(text));
      });
      afterTest(() => upstream[Symbol.dispose]());
      const box = new Box({ config: configWith('"far.test" = "allow"') });
      box.env.all_proxy = `http://127.0.0.1:${upstream.port}`;
      await expectAnswers(box, { "-H 'Content-Length: 4' -d 'bodyGET http://other.test/' far.test": "ok" });
      expect(await received.promise).toEndWith("\r\n\r\nbody");
    });

    test("a relay that dies is started again, at the port that running commands know", async () => {
      internet();
      const box = new Box({ config: configWith('"other.test" = "allow"') });
      const again = `until [ -e killed ]; do sleep 0.02; done; ${FETCH} --retry 5 --retry-connrefused 2>/dev/null`;
      box.model.replies = [[sh(`touch ready; ${again}`, { yield_time_ms: 30_000 })], [sh(FETCH)]];
      const child = box.start(["exec", "go"]);
      await until(() => box.has("ready"));
      const relay = descendantsOf(child.pid).find((pid) => readProc(pid, "cmdline").endsWith("relay\0"));
      process.kill(relay, "SIGKILL");
      await until(() => !descendantsOf(child.pid).includes(relay));
      box.write("killed", "");
      await child.exited;
      expect(box.outputs).toEqual([having("PONG"), having("PONG")]);
    });

    test("with nobody to ask, the model is told of a host that its command does not name", async () => {
      internet();
      const box = new Box({ config: configWith("") });
      await box.turn([[sh("curl -sp other.test")]]);
      expect(box.outputs[0]).toMatch(/\[sandbox\] other.test is not on the list[\s\S]*"other.test" = "allow"/);
    });

    test.each([
      ["accept", 2, ""],
      ["acceptForSession", 1, ""],
      ["acceptPrefix", 1, 'network_rule(host="other.test", protocol="http", decision="allow")\n'],
    ])("the person is asked once for many connections, and %s lasts as it says", async (decision, asked, rules) => {
      internet();
      const box = new Box({ config: configWith("") });
      box.write(`${box.codexHome}/rules/default.rules`, "");
      const ui = await new TestFrontEnd(box).open();
      ui.answers = [{ decision }, { decision }];
      await ui.turn([[sh(`${FETCH} & ${FETCH} & wait`)], [sh(FETCH)]]);
      await ui.turn([[sh(FETCH)]]);
      expect(box.outputs.map((output) => output.split("Output:\n")[1])).toEqual(["PONGPONG", "PONG", "PONG"]);
      expect(ui.questions).toHaveLength(asked);
      expect(ui.questions[0]).toMatchObject({ type: "host", host: "other.test", port: 80 });
      expect(box.read(`${box.codexHome}/rules/default.rules`)).toBe(rules);
    });

    test("the person is asked about a host that is wanted in a terminal of an earlier turn", async () => {
      internet();
      const box = new Box({ config: configWith("") });
      const ui = await new TestFrontEnd(box).open();
      await ui.turn([[sh(`read go; ${FETCH}`, { tty: true, yield_time_ms: 250 })]]);
      ui.answers = [{ decision: "accept" }];
      const session_id = Number(/session ID (\d+)/.exec(box.outputs[0])[1]);
      await ui.turn([[call("write_stdin", { session_id, chars: "\n", yield_time_ms: 30_000 })]]);
      expect([box.outputs[1], ui.questions.length]).toEqual([having("PONG"), 1]);
    });

    test("a no reaches the model with its reason, a rule's denial wins, and a yes opens no private address", async () => {
      const seen = internet();
      const box = new Box({ config: configWith('"pub.test" = "allow"') });
      box.write(`${box.codexHome}/rules/own.rules`, 'network_rule(host="pub.test", protocol="https", decision="deny")');
      const ui = await new TestFrontEnd(box).open();
      ui.answers = [{ decision: "decline", reason: "use the mirror" }, { decision: "acceptPrefix" }];
      await ui.turn(["other.test", "pub.test", "intranet.test"].map((host) => [sh(`curl -sp ${host}`)]));
      const notes = ["They said: use the mirror", "settings deny pub.test", "is a private address"];
      expect(box.outputs).toEqual(notes.map((note) => having(note)));
      expect(seen).toEqual([]);
    });

    test("once the person closes the network, the proxy that still listens refuses everything", async () => {
      const seen = internet();
      const box = new Box({ config: configWith('"pub.test" = "allow"') });
      const ui = await new TestFrontEnd(box).open();
      await ui.turn([[sh("echo $http_proxy > proxy; sleep 600", { yield_time_ms: 250 })]]);
      await until(() => box.has("proxy") && box.read("proxy"));
      await ui.request("thread/settings/update", { config: { flags: { sandbox_mode: "read-only" } } });
      await ui.turn([[sh('curl -s -x "$(cat proxy)" pub.test')]]);
      expect([box.outputs[1], seen]).toEqual([having("The network is closed."), []]);
    });

    test("an administrator's fixed list is all that is reached", async () => {
      const seen = internet();
      const box = new Box({ config: configWith('"other.test" = "allow"') });
      const required = `[experimental_network]
        allowed_domains = ["**.pub.test"]
        denied_domains = ["a.pub.test"]
        managed_allowed_domains_only = true`;
      box.write("../etc/requirements.toml", required);
      const ui = await new TestFrontEnd(box).open();
      await ui.turn([[sh(`curl -s pub.test; curl -s a.pub.test; ${FETCH}`)]]);
      expect([seen, ui.questions]).toEqual([["pub.test"], []]);
    });

    test("the chat asks about a host, and a client of the server is asked in Codex's shape", async () => {
      const seen = internet();
      const screen = await Screen.open(trustedBox({ config: configWith("") }));
      screen.box.model.replies = [[sh(FETCH)], [say("fetched")]];
      await screen.send("go");
      await screen.see(
        /Let commands reach this host\?[\s\S]*other.test:80[\s\S]*always allow this host[\s\S]*enter select/,
      );
      await screen.press("y");
      await screen.see("fetched");
      expect(seen).toEqual(["other.test"]);

      const box = new Box({ config: configWith("") });
      const client = await ServerClient.onStdio(box).greet();
      box.model.replies = [[sh(FETCH)]];
      const turnId = await client.begin((await client.request("thread/start", {})).thread.id, "go");
      const { id, params } = await client.next("item/commandExecution/requestApproval");
      expect(params.networkApprovalContext).toEqual({ host: "other.test", protocol: "http" });
      client.send({ id, result: { decision: params.availableDecisions[2] } });
      await client.ended(turnId);
      expect([box.outputs[0], box.read(`${box.codexHome}/rules/default.rules`)]).toEqual([
        having("PONG"),
        having("other.test"),
      ]);
    });
  },
  { hosts: HOSTS, routes: ROUTES },
);
