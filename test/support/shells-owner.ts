// A process that starts one command and waits to be killed. Its argument is JSON: { host, profile, script, tty }.
import { Instances } from "../../src/host/instances.ts";
import { openShells } from "./shells.ts";

const { host, profile, script, tty } = JSON.parse(process.argv[2]);
host.instances = new Instances();
await (await openShells(undefined, { host, profile }).start(script, { tty })).exited;
