// Prints the names of the tools that a program offers each of the given models, directly or to a script. It starts
// real turns against a scripted model, so it must run where there is no network.
import { ChatGptBox } from "../support/chatgpt.ts";
import { cleanUp } from "../support/cleanup.ts";
import { js, outputsIn } from "../support/model.ts";

const [program, ...models] = process.argv.slice(2);

const namesOf = ({ name, type, tools }) =>
  tools?.map((tool) => (name === "functions" ? tool.name : `${name}__${tool.name}`)) ?? name ?? type;

async function toolsFor(model) {
  const box = new ChatGptBox({
    model,
    config: "analytics.enabled = false\nfeatures = { plugins = false, apps = false }",
  });
  const backend = await box.routeToBackend("us");
  box.signIn();
  box.executable = program;
  backend.replies = [[js('text("\\n" + ALL_TOOLS.map(({ name }) => name).join(" "))')]];
  await box.turn();
  const { tools, input } = backend.requests[0].body;
  const direct = (tools ?? input[0].tools).flatMap(namesOf);
  return direct.includes("exec")
    ? [...direct, ...outputsIn(backend.requests[1].body)[0].trim().split("\n").at(-1).split(" ")]
    : direct;
}

try {
  const offered = {};
  for (const model of models) offered[model] = await toolsFor(model);
  console.log(JSON.stringify(offered));
} finally {
  await cleanUp();
}
