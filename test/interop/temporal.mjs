// On-call follows an alert's link into Temporal's UI, through a proxy: node temporal.mjs LINK OPERATORS_TOKEN VIEWERS_TOKEN
import assert from "node:assert/strict";
import { browser, open, screenshot } from "./browser.mjs";

const [link, operatorsToken, viewersToken] = process.argv.slice(2);
const base = link.slice(0, link.indexOf("/temporal/"));

async function signIn(token) {
  const tab = await open();
  await tab.page.goto(link);
  await tab.page.getByLabel("Token").fill(token);
  await tab.page.locator("main").getByRole("button", { name: "Sign in" }).click();
  await tab.page.getByRole("button", { name: "More Actions" }).waitFor();
  assert.match(tab.page.url().slice(base.length), /^\/temporal\/.*escalation%2Fbilling\/[^/]+\/user-metadata$/);
  return tab;
}

// acknowledge returns the status that the signal got.
async function acknowledge(page) {
  await page.getByRole("button", { name: "More Actions" }).click();
  await page.getByRole("menuitem", { name: "Send a Signal" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.locator("button:has(#signal-select)").click();
  await dialog.getByRole("option", { name: "acknowledge" }).click();
  await dialog.locator(".cm-content").fill(`{"by": "the CTO"}`);
  const answered = page.waitForResponse(/\/signal\//);
  await dialog.getByRole("button", { name: "Submit" }).click();
  return (await answered).status();
}

try {
  const viewer = await signIn(viewersToken);
  assert.equal(await acknowledge(viewer.page), 403);
  await screenshot(viewer.page, "temporal-refused");

  const { page, requests, errors } = await signIn(operatorsToken);
  await page.frameLocator("iframe >> visible=true").last().getByText("webhooks to billing").waitFor();
  await screenshot(page, "temporal-incident");
  assert.equal(await acknowledge(page), 200);
  await page.goto(`${base}/temporal`);
  await page.getByRole("link", { name: "escalation/billing" }).first().waitFor();
  await screenshot(page, "temporal-workflows");
  assert.deepEqual(errors, []);
  assert.deepEqual(requests.map((request) => request.url()).filter((url) => url.startsWith("http") && !url.startsWith(`${base}/`)), []);

  await page.goto(`${base}/app/endpoints`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.goto(link);
  await page.getByLabel("Token").waitFor();
} catch (error) {
  await screenshot(browser.contexts().at(-1).pages()[0], "temporal-failed");
  throw error;
} finally {
  await browser.close();
}
