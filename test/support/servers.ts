// Makes a box's scripted model pass for another kind of server.

export const eventStream = (text) => new Response(text, { headers: { "content-type": "text/event-stream" } });

/** A Chat Completions reply of these deltas. `finish: null` cuts it off, and `more` are further chunks. */
export function chat(deltas, { finish = "stop", more = [] } = {}) {
  const chunks = deltas.map((delta) => ({ choices: [{ delta }] }));
  const lines = [...chunks, ...(finish ? [{ choices: [{ finish_reason: finish }] }] : []), ...more];
  const data = [...lines.map((line) => JSON.stringify(line)), ...(finish ? ["[DONE]"] : [])];
  return eventStream(data.map((line) => `data: ${line}\n\n`).join(""));
}

export const chatSay = (content, options) => chat([{ content }], options);

export const chatCall = (id, name, input, index = 0) => ({
  tool_calls: [{ index, id, function: { name, arguments: JSON.stringify(input) } }],
});

const listing = (names, owned_by) => ({ data: names.length > 0 ? names.map((id) => ({ id, owned_by })) : null });

/** Like the real one, it tells a model's context only once that is loaded. */
export function asOllama({ model }, names, { window = 32_768, capabilities = ["tools"] } = {}) {
  const loaded = [];
  Object.assign(model.routes, {
    "/api/version": { version: "0.24.0" },
    "/v1/models": () => listing(names, "library"),
    "/api/generate": ({ model: name }) => loaded.push(name.includes(":") ? name : `${name}:latest`),
    "/api/ps": () => ({ models: loaded.map((name) => ({ name, context_length: window })) }),
    "/api/show": { capabilities },
  });
}

export function asLlamaCpp({ model }, window = 32_768) {
  model.routes["/v1/models"] = listing(["smol.gguf"], "llamacpp");
  model.routes["/props"] = { default_generation_settings: { n_ctx: window }, modalities: { vision: false } };
}

/** Its first request loads the model. */
export function asLmStudio({ model }, id, window) {
  const state = () => (model.requests.length > 0 ? { state: "loaded", loaded_context_length: window } : {});
  model.routes["/v1/models"] = listing(["text-embedding-nomic", id], "organization_owner");
  model.routes["/api/v0/models"] = () => ({ data: [{ id, type: "llm", state: "not-loaded", ...state() }] });
}
