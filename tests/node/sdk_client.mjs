// Uses flowvm through the official client, and prints what it saw: sdk_client.mjs ERA URL|FLOWVM
import { execFileSync } from "node:child_process";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [era, target] = process.argv.slice(2);
const { FLOW_TOKEN, FLOWC } = process.env;
const transport = target.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(target), {
      requestInit: { headers: { authorization: `Bearer ${FLOW_TOKEN}` } },
    })
  : new StdioClientTransport({ command: target, args: ["mcp"], env: { FLOW_TOKEN } });

const change = Promise.withResolvers();
const client = new Client(
  { name: "test", version: "1" },
  {
    versionNegotiation: { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" },
    listChanged: { tools: { onChanged: (_error, tools) => change.resolve(tools) } },
  },
);
await client.connect(transport);

const names = (tools) => tools.map((tool) => tool.name);
const call = (name, given) => client.callTool({ name, arguments: given });
// Having listed the tools, the client checks each result against its schema.
const seen = { revision: client.getNegotiatedProtocolVersion(), tools: names((await client.listTools()).tools) };
seen.completed = await call("quote", { units: 2 });
seen.declined = await call("quote", { units: 500 });
seen.failed = await call("quote", { units: 13 });
seen.refused = await call("quote", { units: 0 });
seen.waiting = await call("refund", { order: "A-1" });
seen.status = await call("run-status", { run: seen.waiting.structuredContent.run });

// The client does not say when its stream is open, so this publishes until it has heard.
for (let count = 1; !seen.later && count <= 30; count += 1) {
  execFileSync(FLOWC, ["publish", "other.flow", "--name", `other${count}`]);
  seen.later = await Promise.race([change.promise.then(names), new Promise((done) => setTimeout(done, 2000).unref())]);
}
await client.close();
console.log(JSON.stringify(seen));
