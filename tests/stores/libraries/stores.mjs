// Adds to and reads conversations with LangChain.js's own store classes. See drivers.py for the request.
import { text } from "node:stream/consumers";
import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";

const request = JSON.parse(await text(process.stdin));
const { url } = request;

const history = (open) => ({
  async add(id, messages) {
    for (const message of messages) await open(id).addMessage(message);
  },
  read: (id) => open(id).getMessages(),
});

async function graph(delta) {
  const { Annotation, DeltaChannel, MessagesAnnotation, START, StateGraph, messagesDeltaReducer } =
    await import("@langchain/langgraph");
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
  const checkpointer = PostgresSaver.fromConnString(url);
  await checkpointer.setup();
  const state = delta
    ? Annotation.Root({ messages: () => new DeltaChannel(messagesDeltaReducer, { snapshotFrequency: 3 }) })
    : MessagesAnnotation;
  const app = new StateGraph(state).addNode("rest", () => ({})).addEdge(START, "rest").compile({ checkpointer });
  const thread = (id) => ({ configurable: { thread_id: id } });
  return {
    async add(id, messages) {
      for (const message of messages) await app.invoke({ messages: [message] }, thread(id));
    },
    read: async (id) => (await app.getState(thread(id))).values.messages ?? [],
  };
}

const stores = {
  async file() {
    const { FileSystemChatMessageHistory } = await import("@langchain/community/stores/message/file_system");
    return history((sessionId) => new FileSystemChatMessageHistory({ sessionId, filePath: url }));
  },
  async postgres() {
    const { PostgresChatMessageHistory } = await import("@langchain/community/stores/message/postgres");
    const pool = new (await import("pg")).default.Pool({ connectionString: url });
    return history((sessionId) => new PostgresChatMessageHistory({ sessionId, pool }));
  },
  async redis() {
    const { RedisChatMessageHistory } = await import("@langchain/redis");
    return history((sessionId) => new RedisChatMessageHistory({ sessionId, config: { url } }));
  },
  async mongodb() {
    const { MongoDBChatMessageHistory } = await import("@langchain/mongodb");
    const collection = new (await import("mongodb")).MongoClient(url).db().collection("memory");
    return history((sessionId) => new MongoDBChatMessageHistory({ sessionId, collection }));
  },
  langgraph: () => graph(false),
  "langgraph-delta": () => graph(true),
};

function build({ role, text: content, calls, call_id, name }) {
  if (role === "assistant") return new AIMessage({ content, tool_calls: calls ?? [] });
  if (role === "tool") return new ToolMessage({ content, tool_call_id: call_id, name });
  return role === "system" ? new SystemMessage(content) : new HumanMessage(content);
}

function describe(message) {
  const role = { human: "user", ai: "assistant" }[message.type] ?? message.type;
  const seen = { role, text: message.text };
  if (message.tool_calls?.length) seen.calls = message.tool_calls.map(({ id, name, args }) => ({ id, name, args }));
  if (role === "tool") Object.assign(seen, { call_id: message.tool_call_id, name: message.name });
  return seen;
}

const store = await stores[request.store]();
const answer = {};
for (const [id, messages] of Object.entries(request.add)) {
  await store.add(id, messages.map(build));
  answer[id] = (await store.read(id)).map(describe);
}
process.stdout.write(JSON.stringify(answer), () => process.exit());
