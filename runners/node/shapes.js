// How LangChain.js reads and writes each shape of a history.

// Several releases are installed side by side, each under an alias.
const core = process.env.LANGCHAIN_CORE ?? "@langchain/core";
export const messages = await import(`${core}/messages`);
const { load } = await import(`${core}/load`);
const { mapChatMessagesToStoredMessages: store, mapStoredMessagesToChatMessages: restore } = messages;

export const shapes = {
  stored: {
    read: (text) => restore(JSON.parse(text)),
    write: (history) => JSON.stringify(store(history)),
  },
  constructor: {
    read: (text) => load(text),
    write: (history) => JSON.stringify(history),
  },
  // The rows of PostgresChatMessageHistory and n8n: the stored shape without its envelope.
  flat: {
    read: (text) => restore(JSON.parse(text).map(({ type, ...data }) => ({ type, data }))),
    write: (history) => JSON.stringify(store(history).map(({ type, data }) => ({ ...data, type }))),
  },
};
