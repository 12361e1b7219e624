// Loads each line with LangChain.js and writes it back. The protocol is in specs/runner-protocol.md.
// Usage: node runner.js stored|constructor|flat
import { createInterface } from "node:readline";
import { messages, shapes } from "./shapes.js";

const { read, write } = shapes[process.argv[2]];

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const history = await read(line);
    // load() hands back what it does not recognise as plain data, which would pass for kept.
    if (!history.every(messages.isBaseMessage)) throw new Error("an item was not loaded as a message");
    console.log(write(history));
  } catch (error) {
    console.log(`error: ${String(error).replace(/\s+/g, " ")}`);
  }
}
