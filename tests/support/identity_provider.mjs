// npm's certified provider, with a login form of one field. Its own form would load fonts from the internet.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const { port, secret, callback, people } = JSON.parse(process.argv[1]);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "toolhub", client_secret: secret, redirect_uris: [callback] }],
  claims: { openid: ["sub"], profile: ["name", "preferred_username"], email: ["email"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (context, id) => ({ accountId: id, claims: () => ({ sub: id, ...people[id] }) }),
});

async function interact(request, response) {
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    response.end(`<link rel="icon" href="data:,"><form method="post">
      <label>Company login <input name="login"></label><button>Sign in</button></form>`);
    return;
  }
  const accountId = new URLSearchParams(await text(request)).get("login");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serve = provider.callback();
createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : serve)(request, response))
  .listen(port, "127.0.0.1");
