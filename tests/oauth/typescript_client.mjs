// Connects one of the TypeScript SDK's clients with no key. Prints the address for the browser, and then what it saw.
import { once } from "node:events";
import { createServer } from "node:http";

const { url, name, sdk, negotiation } = JSON.parse(process.argv[1]);
const isFirstSdk = sdk.endsWith("/sdk");
const parts = isFirstSdk ? ["index", "streamableHttp", "auth"].map((part) => `${sdk}/client/${part}.js`) : [sdk];
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign(
  {},
  ...(await Promise.all(parts.map((part) => import(part)))),
);

const listener = createServer((request, response) => response.end("You can close this tab.")).listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
const cameBack = once(listener, "request");

const stored = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: name,
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: isFirstSdk ? "client_secret_post" : "none", // one with a secret, and one without
  },
  clientInformation: () => stored.client,
  saveClientInformation: (client) => void (stored.client = client),
  tokens: () => stored.tokens,
  saveTokens: (tokens) => void (stored.tokens = tokens),
  codeVerifier: () => stored.verifier,
  saveCodeVerifier: (verifier) => void (stored.verifier = verifier),
  discoveryState: () => stored.discovery,
  saveDiscoveryState: (discovery) => void (stored.discovery = discovery),
  redirectToAuthorization: (address) => console.log(address.href),
};

const newClient = () => new Client({ name, version: "1" }, { versionNegotiation: { mode: negotiation } });
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const refused = newTransport();
const error = await newClient().connect(refused).catch((error) => error);
if (!(error instanceof UnauthorizedError)) throw error ?? new Error("It connected with no token.");
const answer = new URL((await cameBack)[0].url, redirectUrl).searchParams;
await refused.finishAuth(isFirstSdk ? answer.get("code") : answer);

const [client, transport] = [newClient(), newTransport()];
await client.connect(transport);
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const seen = { revision: transport.protocolVersion, tools, answers: [], tokens: [] };
for (const turn of [0, 1, 2]) {
  if (turn) stored.tokens.access_token += "x"; // these clients refresh only when a token is refused
  seen.answers.push((await client.callTool({ name: "echo", arguments: { text: name } })).content[0].text);
  seen.tokens.push(stored.tokens.access_token, stored.tokens.refresh_token);
}

await client.close();
listener.close();
listener.closeAllConnections();
console.log(JSON.stringify(seen));
