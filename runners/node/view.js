// Prints the media that LangChain.js 1.x sees in each stored history, one line for each.
// Its loader keeps any block unread, so writing back does not show that it knows a block.
import { createInterface } from "node:readline";
import { shapes } from "./shapes.js";

for await (const line of createInterface({ input: process.stdin })) {
  const blocks = shapes.stored.read(line).flatMap((message) => message.contentBlocks);
  const known = blocks.filter((block) => !block.source_type);
  console.log(JSON.stringify(known.map((block) => [block.type, block.data ?? block.url ?? block.fileId])));
}
