// A scripted model on loopback, which speaks the APIs of Anthropic, OpenAI and Google.
// A step is `{ shell }`, `{ tool, input }` for one of the host's own tools, or `{ server, tool, input }`.
import { upstream } from "../../http/support.mjs";

const DONE = "Done.";
const events = (response, messages, isNamed = true) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(messages.map((message) => `${isNamed ? `event: ${message.type}\n` : ""}data: ${JSON.stringify(message)}\n\n`).join(""));
};

/** For each API: the tools' results so far in a request, and the reply that takes `step`, or ends the turn. */
const APIS = {
  "/v1/messages": {
    results: ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result"),
    reply(response, step, id) {
      const name = step?.shell ? "Bash" : step?.server ? `mcp__${step.server}__${step.tool}` : step?.tool;
      const input = step?.shell ? { command: step.shell } : step?.input;
      const usage = { input_tokens: 1, output_tokens: 1 };
      const delta = step ? { type: "input_json_delta", partial_json: JSON.stringify(input) } : { type: "text_delta", text: DONE };
      events(response, [
        { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage } },
        { type: "content_block_start", index: 0, content_block: step ? { type: "tool_use", id: `toolu_${id}`, name, input: {} } : { type: "text", text: "" } },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: step ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ]);
    },
  },
  "/v1/responses": {
    results: ({ input }) => input.filter(({ type }) => type?.endsWith("call_output")),
    reply(response, step, id) {
      const named = step?.shell ? { name: "exec_command" } : { name: step?.tool, namespace: step?.server && `mcp__${step.server}` };
      const call = { type: "function_call", call_id: `call_${id}`, ...named, arguments: JSON.stringify(step?.input ?? { cmd: step?.shell, login: false }) };
      const item = step ? call : { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text: DONE }] };
      const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
      events(response, [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id, usage } },
      ]);
    },
  },
  ":streamGenerateContent": {
    results: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
    reply(response, step) {
      const name = step?.shell ? "run_shell_command" : step?.server ? `mcp_${step.server}_${step.tool}` : step?.tool;
      const part = step ? { functionCall: { name, args: step.input ?? { command: step.shell } } } : { text: DONE };
      const candidate = { content: { role: "model", parts: [part] }, finishReason: "STOP" };
      events(response, [{ candidates: [candidate], usageMetadata: { totalTokenCount: 2 } }], false);
    },
  },
};

/** Takes `steps` in order, whatever their results. `seen()` is all that it was sent, and `results` each step's. */
export async function scriptedModel(t, steps) {
  const model = { results: [] };
  const server = await upstream(t, ({ url, json }, response) => {
    const api = Object.entries(APIS).find(([path]) => url.split("?")[0].endsWith(path))?.[1];
    if (!api) return void response.writeHead(404, { "content-type": "application/json" }).end("{}");
    // A request with no tools is the host's own, for a title or a summary.
    const isTurn = json.tools?.length > 0;
    if (isTurn) model.results = api.results(json).map((result) => JSON.stringify(result));
    api.reply(response, isTurn ? steps[model.results.length] : undefined, `${Date.now()}${server.requests.length}`);
  });
  return Object.assign(model, { origin: server.origin, seen: () => server.requests.map(({ body }) => body).join("\n") });
}
