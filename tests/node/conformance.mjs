// Runs MCP's conformance suite: conformance.mjs URL FOLDER REVISION
// Prints { scenario: [{ id, status, why }] }. The suite sends no token, so a proxy adds FLOW_TOKEN.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";

const [url, folder, revision] = process.argv.slice(2);
const suite = join(import.meta.dirname, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

// Host and Origin go through as they came, since the server's own checks are under test.
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${process.env.FLOW_TOKEN}` };
  const forwarded = request(url + incoming.url, { method: incoming.method, headers, agent: false }, (answer) => {
    outgoing.writeHead(answer.statusCode, answer.headers);
    answer.pipe(outgoing);
  });
  forwarded.on("error", () => outgoing.destroy());
  outgoing.on("close", () => forwarded.destroy());
  incoming.pipe(forwarded);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

const endpoint = `http://127.0.0.1:${proxy.address().port}/mcp`;
const options = ["server", "--url", endpoint, "--output-dir", folder, "--requirements", revision];
await once(spawn(process.execPath, [suite, ...options], { stdio: ["ignore", 2, 2] }), "exit");

const results = {};
for (const name of readdirSync(folder)) {
  const scenario = name.match(/^server-(.*)-\d{4}-\d\d-\d\dT/)[1];
  results[scenario] = JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8")).map(
    ({ id, status, errorMessage }) => ({ id, status, why: errorMessage }),
  );
}
console.log(JSON.stringify(results));
proxy.closeAllConnections();
proxy.close();
