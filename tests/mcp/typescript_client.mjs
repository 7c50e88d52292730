// Drives a hub with one of the TypeScript SDK's clients, and prints what it saw as JSON.
const { url, key, admin, order, odd, sdk, negotiation } = JSON.parse(process.argv[1]);
const { Client, StreamableHTTPClientTransport } = sdk.endsWith("/sdk")
  ? { ...(await import(`${sdk}/client/index.js`)), ...(await import(`${sdk}/client/streamableHttp.js`)) }
  : await import(sdk);

async function rest(method, path, body) {
  const headers = { Authorization: `Bearer ${admin}`, "Content-Type": "application/json" };
  const reply = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
}

let changed;
const client = new Client(
  { name: "test", version: "1" },
  {
    versionNegotiation: { mode: negotiation },
    listChanged: { tools: { debounceMs: 0, onChanged: (error, tools) => changed(tools) } },
  },
);
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
const transport = new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit });
await client.connect(transport);

const call = (name, given) => client.callTool({ name, arguments: given });
const names = (tools) => tools.map((tool) => tool.name);
const seen = { revision: transport.protocolVersion, tools: names((await client.listTools()).tools), odd: {}, lamp: [] };

for (const [name, given] of Object.entries(odd)) seen.odd[name] = (await call(name, given)).structuredContent;

for (const enabled of [false, true]) {
  const change = new Promise((resolve) => (changed = resolve));
  await rest("PATCH", "tools/lamp", { enabled });
  seen.lamp.push(names(await change).includes("lamp"));
}

const { _meta: pending } = await call("refund", { order });
seen.held = pending["dev.toolhub/status"];
await rest("POST", `calls/${pending["dev.toolhub/call-id"]}/approve`, {});
seen.retried = (await call("refund", { order })).structuredContent;
seen.waited = (await call("toolhub_wait", { call_id: pending["dev.toolhub/call-id"] })).structuredContent;

await client.close();
console.log(JSON.stringify(seen));
