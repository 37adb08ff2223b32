// Calls a tool as a 2025-11-25 task through the official client, and prints each message as a line:
// sdk_tasks.mjs URL
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "test", version: "1" });
const headers = { authorization: `Bearer ${process.env.FLOW_TOKEN}` };
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit: { headers } }));
await client.listTools();
for await (const message of client.experimental.tasks.callToolStream({ name: "refund", arguments: { order: "A-1" } })) {
  console.log(JSON.stringify(message));
}
await client.close();
