// A customer of a company with its own contract: node contract.mjs SERVER TOKEN RECEIVER
import assert from "node:assert/strict";
import { apiAt, until } from "./api.mjs";
import { browser, check, open } from "./browser.mjs";

const [server, token, receiver] = process.argv.slice(2);
const api = apiAt(server, token);
const { page, errors, press, sees } = await open();

async function checkUnbranded(name) {
  await check(page, name);
  assert.doesNotMatch((await page.content()) + JSON.stringify(await page.context().cookies()), /hookgov|mutx/i, name);
}

await page.goto((await api("portal-links", { tenant: "globex" })).url);
await page.getByText("Times are in Europe/Berlin").waitFor();

// A chat's URL brings its format, and the message is shown before anything is saved.
await press("Add an endpoint");
await page.getByLabel("URL", { exact: true }).fill("https://discord.com/api/webhooks/1/key");
await page.getByLabel("All events").check();
await press("Add the endpoint");
await sees("This is a Discord URL");
await sees("Order 1001 was paid");
await checkUnbranded("suggested-format");
assert.equal((await api("endpoints?tenant=globex")).endpoints?.length ?? 0, 0);
await press("Add the endpoint with this format");
await sees("Discord checks no signature");
await checkUnbranded("chat-added");
await api("endpoints/globex.discord.com/pause", {}); // since no test may reach that host

await page.goto(new URL("../app/add-endpoint", page.url()).href);
await page.getByLabel("URL", { exact: true }).fill(receiver);
await page.getByLabel("Name", { exact: true }).fill("crm");
await page.getByLabel("order.paid").check();
await page.getByLabel("Format").selectOption({ label: "v1: The 2024 format" });
await press("Preview the format");
await sees('"total": 42.10');
await checkUnbranded("previewed-format");
await press("Add the endpoint with this format");
await sees("acme-signature");
await checkUnbranded("own-verifier");
await press("Send a test");
await press("Send the test");
await sees("The test passed");
await checkUnbranded("own-test");

const { deliveries } = await api("events", { event: "order.paid", tenant: "globex", endpoint: "globex.crm", payload: { id: 7 } });
await until(async () => (await api(`deliveries/${deliveries[0].id}`)).delivery.status === "DELIVERY_STATUS_FAILED");
await press("globex.crm");
await sees("How to verify a request");
await checkUnbranded("own-endpoint");
await press("Rotate the secret");
await checkUnbranded("own-rotation");
await page.goto(new URL(`../../deliveries/${deliveries[0].id}`, page.url()).href);
await sees("The fault is the sender's");
await checkUnbranded("transform-failed");

assert.deepEqual(errors, []);
await browser.close();
