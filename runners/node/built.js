// Prints conversations made with LangChain.js's constructors: a name, a tab, JSON.
// Usage: node built.js stored|constructor|flat
import { messages, shapes } from "./shapes.js";

const { AIMessage, AIMessageChunk, ChatMessage, FunctionMessage, HumanMessage } = messages;
const { RemoveMessage, SystemMessage, ToolMessage } = messages;
const tide = { id: "c1", name: "tide", args: { port: "Bodø" } };
const chart = { type: "image_url", image_url: { url: "https://example.com/a.png", detail: "high" } };
const fragment = (fields) => new AIMessageChunk({ content: "", tool_call_chunks: [{ index: 0, ...fields }] });

const built = {
  text: [
    new SystemMessage("Be brief."),
    new HumanMessage({ content: 'Is 1 < 2 & "so"?\n🌊', name: "ida" }),
    new AIMessage("Yes."),
  ],
  "parallel-calls": [
    new AIMessage({ content: "Checking.", tool_calls: [tide, { id: "c2", name: "wind", args: {} }] }),
    new ToolMessage({ content: "calm", tool_call_id: "c2" }),
    new ToolMessage({ content: "low", tool_call_id: "c1" }),
  ],
  "broken-arguments": [
    new AIMessage({ content: "", invalid_tool_calls: [{ id: "c1", name: "tide", args: '{"port":' }] }),
  ],
  "legacy-call": [
    new AIMessage({ content: "", additional_kwargs: { function_call: { name: "wind", arguments: "{}" } } }),
    new FunctionMessage({ content: "calm", name: "wind" }),
  ],
  "lc-key-in-arguments": [new AIMessage({ content: "", tool_calls: [{ id: "c1", name: "say", args: { lc: "en" } }] })],
  images: [
    new HumanMessage({
      content: [
        { type: "text", text: "Which pier?" },
        chart,
        { type: "image_url", image_url: { url: "data:image/png;base64,iVBORw0KGgo=", detail: "low" } },
      ],
    }),
  ],
  "custom-role": [new ChatMessage("Too long.", "critic")],
  "failed-result": [
    new AIMessage({ content: "", tool_calls: [tide] }),
    new ToolMessage({ content: "no data", tool_call_id: "c1", status: "error" }),
  ],
  "image-in-result": [
    new AIMessage({ content: "", tool_calls: [tide] }),
    new ToolMessage({ content: [{ type: "text", text: "low" }, chart], tool_call_id: "c1" }),
  ],
  metadata: [
    new AIMessage({
      content: "Low.",
      id: "a1",
      usage_metadata: { input_tokens: 9, output_tokens: 4, total_tokens: 13, input_token_details: { cache_read: 5 } },
      response_metadata: { model_name: "demo", finish_reason: "stop" },
    }),
    new ToolMessage({ content: "low", tool_call_id: "c1", artifact: { rows: [1.5] } }),
  ],
  "summed-chunks": [fragment({ id: "c1", name: "tide", args: '{"port": ' }).concat(fragment({ args: '"Bodø"}' }))],
  removal: [new RemoveMessage({ id: "h1" })],
  developer: [messages.coerceMessageLikeToMessage({ role: "developer", content: "Be brief." })],
};

if ("contentBlocks" in new AIMessage("")) {
  built["audio-and-video"] = [
    new HumanMessage({
      contentBlocks: [
        { type: "audio", data: "UklGRg==", mimeType: "audio/wav" },
        { type: "video", url: "https://example.com/a.mp4" },
      ],
    }),
  ];
  built.pdf = [new HumanMessage({ contentBlocks: [{ type: "file", data: "JVBERi0=", mimeType: "application/pdf" }] })];
  built["signed-reasoning"] = [
    new AIMessage({
      contentBlocks: [
        { type: "reasoning", reasoning: "Tides first.", signature: "c2ln" },
        { type: "text", text: "Low." },
      ],
    }),
  ];
}

for (const [name, history] of Object.entries(built)) {
  console.log(`${name}\t${shapes[process.argv[2]].write(history)}`);
}
