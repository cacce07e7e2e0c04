// A customer's visit, and then on-call's: node journeys.mjs SERVER TOKEN ALERT_LINK
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { apiAt, until } from "./api.mjs";
import { browser, check, checkTheChecks, open } from "./browser.mjs";

const [server, token, alertLink] = process.argv.slice(2);
const api = apiAt(server, token);
const markup = `<img src=/planted onerror="document.title='ran'">`;

// One server is both the company's app, which redirects to the portal, and the customer's receiver.
const receiver = { failure: 0, verify: () => false };
const other = createServer(async (request, response) => {
  if (request.method === "GET") return response.writeHead(302, { Location: (await api("portal-links", { tenant: "acme" })).url }).end();
  receiver.last = { body: await buffer(request), headers: request.headers };
  if (receiver.failure) return response.writeHead(receiver.failure).end(`no healthy upstream ${markup}`);
  response.writeHead(receiver.verify(receiver.last.body, request.headers) ? 200 : 401).end("thanks");
}).listen(0, "127.0.0.1");
await once(other, "listening");
const port = other.address().port;

async function customer() {
  const tab = await open();
  const { page, requests, press, sees } = tab;
  const copy = async (what) => {
    await press(`Copy the ${what}`);
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await page.goto(`http://localhost:${port}/webhooks`);
  await page.getByText("Times are in Europe/Berlin").waitFor();
  const link = requests.find((request) => request.url().includes("key=")).url();
  assert.match(page.url(), /\/app\/endpoints$/);
  await check(page, "no-endpoints");

  // By the keyboard alone, as far as the secret.
  const tabTo = async (locator) => until(async () => (await page.keyboard.press("Tab"), locator.evaluate((element) => element === document.activeElement)));
  await tabTo(page.getByRole("link", { name: "Add an endpoint" }));
  await page.keyboard.press("Enter");
  await tabTo(page.getByLabel("URL", { exact: true }));
  for (const typed of [`127.0.0.1:${port}/hooks`, "Billing", "Invoices, for our books", " ", "", "", "", ""]) {
    await page.keyboard.type(typed);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.type("ops@acme.example\n");
  await sees("URL: is not");
  await check(page, "refused-form");
  await page.keyboard.press("Home");
  await page.keyboard.type("http://\n");
  await sees("acme.Billing is added");
  await check(page, "secret");
  let secret = await copy("secret");
  const { verify } = await import("data:text/javascript," + encodeURIComponent(await copy("Node.js code")));
  const python = await page.locator("#python").textContent();
  receiver.verify = (body, headers) => verify(body, headers, secret);

  await press("Send a test");
  await press("Send the test");
  await sees("The test passed: 200 OK");
  await check(page, "test");
  assert.equal(JSON.parse(receiver.last.body).data.id, "in_1042");
  for (const [extra, genuine] of [["", true], [" ", false]]) {
    const { body, headers } = receiver.last;
    assert.equal(verify(body + extra, headers, secret), genuine);
    const program = `${python}\nimport json, sys\nprint(json.dumps(verify(sys.stdin.buffer.read(), json.loads(sys.argv[1]))))`;
    assert.equal(JSON.parse(execFileSync("python3", ["-c", program, JSON.stringify(headers)], { input: body + extra, env: { ...process.env, WEBHOOK_SECRET: secret } })), genuine);
  }

  const send = (order) => api("events", { event: "invoice.paid", tenant: "acme", payload: { id: `in_${order}`, total: 4200 }, refs: { order: `${order}` } });
  const count = async (status) => (await api(`deliveries?filter.tenant=acme&filter.status=DELIVERY_STATUS_${status}`)).deliveries?.length ?? 0;
  await send(1231);
  await until(async () => (await count("DELIVERED")) === 1);
  receiver.failure = 503;
  for (const order of [1232, 1233, 1234]) await send(order);
  await until(async () => (await count("FAILED")) === 3);
  await press("acme.Billing");
  await sees("Deliveries to this endpoint are failing");
  await sees(/CES?T, unless a delivery succeeds first/);
  await check(page, "failing-endpoint");

  await press("Search them all");
  await page.getByLabel("Status").selectOption("Failed");
  await check(page, "deliveries");
  await page.getByLabel("Reference").fill("order=1234");
  await press("Search");
  await page.waitForURL(/refs=/);
  await press("invoice.paid");
  await sees(`no healthy upstream ${markup}`);
  await check(page, "delivery");
  receiver.failure = 0;
  await press("Send it again");
  await sees("Resending has finished");
  await press("See its attempts");
  await sees("Resent · Attempt 1");

  await press("acme.Billing");
  await press("Pause");
  await sees("This endpoint is paused");
  await press("Resend failed deliveries");
  await sees("2 deliveries would be sent again");
  await check(page, "resend");
  await press("Resend them");
  await sees("0 of 2 delivered");
  await page.goto(page.url() + "?refresh=off");
  await check(page, "progress");
  await press("Keep this page updated");
  await api("endpoints/acme.Billing/resume", {});
  await sees("2 of 2 delivered");

  await press("Endpoints");
  await check(page, "endpoints");
  await press("acme.Billing");
  await press("Edit");
  await page.getByLabel("Contacts").fill("ops@acme.example, oncall@acme.example");
  await page.getByText("More settings").click();
  await check(page, "edit");
  await press("Save");
  await sees("oncall@acme.example");
  await check(page, "endpoint");
  await press("Rotate the secret");
  await check(page, "rotate");
  await page.getByRole("button", { name: "Rotate the secret" }).evaluate((button) => new Promise((done) => { // a double click
    button.click();
    addEventListener("submit", (event) => done(event.defaultPrevented));
    button.click();
  })).then(assert.ok);
  secret = await copy("secret");
  await page.reload();
  await sees("The last rotation's old secret still signs");
  assert.ok(!(await page.content()).includes(secret), "a secret is shown once");
  await press("acme.Billing");
  await press("Stop the old secret now");
  await sees("no longer signs");
  await press("Send a test");
  await press("Send the test");
  await sees("The test passed");

  await press("Report");
  await sees("Success rate");
  await check(page, "customers-report");
  await press("Events");
  await page.getByText("Example payload").first().click();
  await check(page, "event-types");
  await press("Endpoints");
  receiver.failure = 410;
  await send(1235);
  await until(async () => (await api("endpoints/acme.Billing")).endpoint.disabled_at);
  await press("acme.Billing");
  await check(page, "disabled-endpoint");
  await press("Enable the endpoint");
  await sees("Enabled.");
  await press("Delete this endpoint");
  await check(page, "delete");
  await press("Delete the endpoint");
  await sees("Deleted acme.Billing");

  await page.getByRole("button", { name: "Sign out" }).click();
  await sees("You are signed out");
  await page.goto(link);
  await sees("This link has expired");
  await check(page, "spent-link");
  for (const request of requests) {
    assert.ok(!request.headers().referer?.includes("key="), request.url());
    assert.ok(request.isNavigationRequest(), `a page loads nothing but itself: ${request.url()}`);
  }
  await checkTheChecks(tab);
}

async function onCall() {
  const { page, errors, press, sees } = await open();
  await page.goto(alertLink);
  await page.getByText("Times are in Europe/Berlin").waitFor();
  await check(page, "sign-in");
  await page.getByLabel("Token").fill(token);
  await press("Sign in");
  await sees("The configuration changed, and nothing has worked since");
  await check(page, "incident");
  const mend = await page.getByRole("button", { name: "Roll back" }).boundingBox();
  assert.ok(mend.y + mend.height < 740, "on a phone, the mend needs no scrolling");

  await press("Health");
  await press("Pause");
  await check(page, "health");
  await press(/^Other$/);
  await check(page, "period");
  await press("Show");
  await press(/^Endpoint /);
  await check(page, "picker");
  await press("Incidents");
  await check(page, "incidents");
  await press("billing");
  for (const [button, outcome] of [
    ["Acknowledge", "on-call owns it"], ["Snooze", "Snoozed for 30m"], ["Escalate", "Escalated to Tier 2"],
    ["Roll back", "It restores revision 1"], ["Roll back and redeliver", "1 of 1 delivered"],
  ]) {
    await press(button);
    await sees(outcome);
  }
  await press("Back to the incident");
  await press("Resolve");
  await sees("At the time: The configuration changed before it began");
  await check(page, "resolved-incident");
  await press("The deliveries hit");
  await check(page, "staff-deliveries");
  await press("Endpoints");
  await check(page, "staff-endpoints");

  await page.goto((await api("portal-links", { tenant: "acme", readOnly: true })).url.replace(/^.*\/app/, server + "/app"));
  await page.goto(alertLink);
  await sees("This page is not for your role");
  await check(page, "wrong-role");
  assert.deepEqual(errors, []);
}

try {
  await customer();
  await onCall();
} finally {
  await browser.close();
  other.close();
}
