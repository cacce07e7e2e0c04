// A real OpenID Connect provider: node provider.mjs PORT CALLBACK FILE. The file has each account's groups, and is read at each use.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, callback, file] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "hookgov", client_secret: "the-clients-secret", redirect_uris: [callback] }],
  pkce: { required: () => true },
  scopes: ["openid", "email", "profile", "groups"],
  claims: { openid: ["sub"], email: ["email"], groups: ["groups"] },
  cookies: { keys: ["a-key-for-tests"] },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({ sub: name, email: `${name}@example.test`, groups: JSON.parse(readFileSync(file))[name] }),
  }),
});
provider.listen(port, "127.0.0.1", () => console.log("listening"));
