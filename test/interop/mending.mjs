// A customer mends an endpoint, and support finds the delivery: node mending.mjs SERVER TOKEN PUBLIC_URL CERTIFICATE KEY
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { apiAt, until } from "./api.mjs";
import { browser, check, open } from "./browser.mjs";

const [server, token, publicURL, ...pemFiles] = process.argv.slice(2);
const [cert, key] = pemFiles.map((file) => readFileSync(file, "utf8"));
const api = apiAt(server, token);
const name = "Acme.Buro-Koln";

// The plain port gives out tokens, and has nothing else. The secure one takes webhooks from a client with the certificate.
const got = [];
const plain = createServer((request, response) => {
  got.push({ url: request.url, headers: request.headers });
  if (request.url === "/token") return response.writeHead(200, { "Content-Type": "application/json" }).end(`{"access_token":"granted"}`);
  if (request.url === "/old") return response.writeHead(301, { Location: "https://www.acme.example/new" }).end();
  response.writeHead(503).end();
}).listen(0, "127.0.0.1");
const taken = [];
const secure = createSecureServer({ cert, key, ca: cert, requestCert: true }, async (request, response) => {
  taken.push({ body: await buffer(request), headers: request.headers });
  response.writeHead(request.headers.authorization === "Bearer granted" ? 200 : 401).end();
}).listen(0, "127.0.0.1");
await Promise.all([once(plain, "listening"), once(secure, "listening")]);
const [plainHost, secureHost] = [plain, secure].map((listener) => `127.0.0.1:${listener.address().port}`);

const send = (order) => api("events", { event: "invoice.paid", tenant: "Acme", payload: { id: `in_${order}` }, refs: { order: `${order}`, user: "Ann Lee" } });
const count = async (status) => (await api(`deliveries?filter.tenant=Acme&filter.status=DELIVERY_STATUS_${status}`)).deliveries?.length ?? 0;
const link = async () => (await api("portal-links", { tenant: "Acme" })).url;

async function customer() {
  const { page, errors, press, sees } = await open();
  const moveTo = async (url) => {
    await page.goto(page.url().replace(/\/app\/.*/, `/app/endpoints/${name}/edit`));
    await page.getByLabel("URL", { exact: true }).fill(url);
  };
  const testFails = async (url, advice) => {
    await moveTo(url);
    await press("Save");
    await press("Send a test");
    await sees("X-Webhook-Test: true");
    await press("Send the test");
    await sees(advice);
  };
  await page.goto(await link());
  await page.getByText("Times are in Europe/Berlin").waitFor();
  await press("Add an endpoint");
  await page.getByLabel("URL", { exact: true }).fill("https://10.1.2.3/hooks");
  await page.getByLabel("Name").fill("Büro Köln");
  await page.getByLabel("All events").check();
  await page.context().clearCookies({ name: "webhooks_portal" });
  await press("Add the endpoint");
  await sees("Nothing has been done yet");
  await check(page, "portal-session-ended");
  await (await page.context().newPage()).goto(await link());
  await press("Go on");
  await sees(`${name} is added`);
  await sees("leads to a private address");
  await check(page, "private-url");

  await testFails(`https://${plainHost}/`, "does not speak TLS on that port");
  await testFails(`http://${plainHost}/old`, "Location: https://www.acme.example/new");
  assert.equal(got.at(-1).headers["x-webhook-test"], "true");
  await check(page, "redirect");

  await moveTo(`http://${plainHost}/down`);
  await press("Save");
  await sees("Saved.");
  for (let order = 1231; order <= 1236; order++) {
    await send(order);
    await until(async () => (await count("FAILED")) === order - 1230);
  }
  assert.equal((await api(`endpoints/${name}`)).endpoint.state, "ENDPOINT_STATE_CIRCUIT_OPEN");
  const first = got.find((request) => request.url === "/down");
  assert.equal(first.headers["x-webhook-test"], undefined);

  const resendAll = async () => {
    await press("Deliveries");
    await page.getByLabel("Status").selectOption("Failed");
    await press("Search");
    await sees("Last answer: 503");
    await press("Resend failed deliveries");
    await sees("6 deliveries would be sent again");
    const before = got.length;
    await press("Resend them");
    await until(() => got.length > before); // the probe, though the circuit was to stay open for an hour
    await until(async () => (await api(`endpoints/${name}`)).endpoint.state === "ENDPOINT_STATE_CIRCUIT_OPEN");
  };
  await resendAll();
  await page.goto(page.url() + "?refresh=off");
  await check(page, "resend-waits");
  await press("Stop resending");
  await sees("6 were called off");
  await check(page, "resend-stopped");
  assert.equal(await count("FAILED"), 6);

  await resendAll();
  const progress = page.url();
  await moveTo(`https://${secureHost}/hooks`);
  for (const section of await page.locator("summary").all()) await section.click();
  const typed = {
    "Rate limit": "50", "Token URL": `http://${plainHost}/token`, "Client ID": "acme", "Client secret": "a-client-secret",
    "Client certificate": cert, "Its private key": key, "Certificate authority": cert,
  };
  for (const [label, value] of Object.entries(typed)) await page.getByLabel(label, { exact: true }).fill(value);
  await check(page, "credentials");
  await press("Save");
  await sees("Saved.");
  await page.goto(progress);
  await sees("6 of 6 delivered");
  assert.equal(taken.length, 6);

  await page.goto(progress.replace(/\/app\/.*/, `/app/endpoints/${name}`));
  await check(page, "mended-endpoint");
  await press("Rotate the secret");
  await press("Rotate the secret");
  await press("Go to the endpoint");
  await press("Replace the new secret");
  await page.getByLabel("My receiver still uses the old secret").check();
  await check(page, "replace-secret");
  await press("Rotate the secret");
  await sees("The old one signs too");
  await press("Go to the endpoint");
  await press("Delete this endpoint");
  await press("Delete the endpoint");
  await sees(`Deleted ${name}`);
  assert.deepEqual(errors, []);
  return first;
}

async function support(first) {
  const { page, errors, press, sees } = await open();
  await page.goto(`${publicURL}/app/deliveries`);
  await page.getByText("Times are in Europe/Berlin").waitFor();
  await page.getByLabel("Token").fill(token);
  await press("Sign in");
  await page.getByLabel("Tenant").fill("acme");
  await page.getByLabel("Reference").fill("order 1231");
  await press("Search");
  await page.waitForURL(/refs=/);
  await check(page, "found");
  await press("invoice.paid");
  await sees(`POST https://${secureHost}/hooks`);
  await page.getByRole("link", { name: "See the request of" }).last().click();
  await sees(`POST http://${plainHost}/down`);
  await sees(`webhook-timestamp: ${first.headers["webhook-timestamp"]}`);
  await check(page, "first-request");

  await press("Endpoints");
  await press("Add an endpoint");
  await page.getByLabel("URL", { exact: true }).fill(`http://${plainHost}/own`);
  await page.getByLabel("All events").check();
  await page.context().clearCookies({ name: "webhooks_session" });
  await press("Add the endpoint");
  await check(page, "session-ended");
  await page.getByLabel("Token").fill(token);
  await press("Sign in, and go on");
  await sees("127.0.0.1 is added");

  await page.goto(`${publicURL}/d/webhook-health?from=now&to=now-1h`);
  await sees("not after its start");
  await check(page, "backward-period");
  await press("Cancel");
  await page.waitForURL(/from=now-1h$/);
  assert.deepEqual(errors, []);
}

try {
  await support(await customer());
} finally {
  await browser.close();
  plain.close();
  secure.close();
}
