// npm's certified provider, as an upstream's authorization server. Its own pages would load fonts from the internet.
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";
import MemoryAdapter from "oidc-provider/lib/adapters/memory_adapter.js";

const { port, scope, secret } = JSON.parse(process.argv[1]);
const settings = { lifetime: 600, holding: false };
const seen = { refreshes: 0, issued: [], refused: [] };
const held = [];
let lastExchange = Promise.resolve();
const storage = new Map(); // the default forgets all but the last thousand records

const provider = new Provider(`http://localhost:${port}`, {
  adapter: (model) => new MemoryAdapter(model, storage, 0),
  clients: [{ client_id: "upstream", client_secret: secret, redirect_uris: [], response_types: [], grant_types: [] }],
  clockTolerance: 0,
  cookies: { keys: [secret] },
  features: {
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: (context, client) => client.clientId === "upstream" },
    registration: { enabled: true },
    resourceIndicators: { getResourceServerInfo: (context, audience) => ({ scope, audience }) },
    revocation: { enabled: true, allowedPolicy: (context, client, token) => token.clientId === client.clientId },
  },
  findAccount: (context, id) => ({ accountId: id, claims: () => ({ sub: id }) }),
  pkce: { required: () => true },
  renderError: (context, error) => (context.body = error),
  rotateRefreshToken: true, // and one that is used twice ends its whole grant
  scopes: ["openid", "offline_access", scope],
  ttl: { AccessToken: () => settings.lifetime, Grant: 3600, Interaction: 600, RefreshToken: 3600, Session: 3600 },
});

provider.on("grant.success", ({ oidc, body }) =>
  seen.issued.push({ ...body, login: oidc.entities.Account.accountId, client_id: oidc.client.clientId }),
);
provider.on("grant.error", (context, error) => seen.refused.push(error.error_detail ?? error.error_description));

// A held refresh has not been looked at yet, as if the network were slow.
provider.use(async (context, next) => {
  if (context.path !== "/token") return next();
  context.req.body = await text(context.req);
  if (new URLSearchParams(context.req.body).has("refresh_token")) {
    seen.refreshes += 1;
    if (settings.holding) await new Promise((release) => held.push(release));
  }
  // One at a time, or two uses of a token could both find it unused.
  await (lastExchange = lastExchange.then(next, next));
});

async function interact(request, response) {
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    response.end(`<link rel="icon" href="data:,"><form method="post">
      <label>Notes login <input name="login"></label><button>Continue</button></form>`);
    return;
  }
  const accountId = new URLSearchParams(await text(request)).get("login");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

async function control(request, response) {
  const { forget = [], ...changes } = await json(request);
  Object.assign(settings, changes);
  for (const token of forget) await (await provider.AccessToken.find(token))?.destroy();
  if (!settings.holding) held.splice(0).forEach((release) => release());
  response.end(JSON.stringify(seen));
}

const serve = provider.callback();
createServer((request, response) =>
  ({ interaction: interact, control })[request.url.split("/")[1]]?.(request, response) ?? serve(request, response),
).listen(port, "127.0.0.1");
