// A customer, in the portal within the company's app: node embedded.mjs APP PORTAL ELSEWHERE BINARY.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { browser, check, open, screenshot } from "./browser.mjs";

const [app, portal, elsewhere, binary] = process.argv.slice(2);
const hookgov = (...args) => execFileSync(binary, args, { encoding: "utf8", stdio: "pipe" }).trim();
const { page, press, sees } = await open();
const frame = page.frameLocator("iframe");
const inFrame = (name) => frame.getByRole("button", { name }).or(frame.getByRole("link", { name })).first().click();

await page.goto(app);
await frame.getByText("Times are in Europe/Berlin").waitFor();
const plainCookieKept = await page.frames()[1].evaluate(() => {
  document.cookie = "plain=1; SameSite=None; Secure";
  return document.cookie.includes("plain=1");
});
assert.equal(plainCookieKept, false, "third parties' cookies are blocked");

await inFrame("Add an endpoint");
assert.equal(await frame.getByText("invoice.audited").count(), 0, "it is hidden");
await frame.getByLabel("URL", { exact: true }).fill("http://crm.acme.example/hooks");
await frame.getByLabel("Name").fill("crm");
await frame.getByLabel(/invoice.paid/).check();
await inFrame("Add the endpoint");
await frame.getByText("URL: is not https").waitFor();
await frame.getByLabel("URL", { exact: true }).fill("https://crm.acme.example/hooks");
await inFrame("Add the endpoint");
await frame.getByText("acme.crm is added").waitFor();
await inFrame("Activity");
await frame.getByText("created endpoint acme.crm").waitFor();
await screenshot(page, "framed");
await page.getByRole("link", { name: "Failed deliveries" }).click();
await frame.getByText("No delivery matches").waitFor();

// An ended session leads back to the app, which makes another.
hookgov("session", "end", "--tenant", "acme");
await inFrame("Endpoints");
await frame.getByText("You are signed out").waitFor();
await screenshot(page, "framed-signed-out");
await inFrame("Go back to Example Corp");
await frame.getByText("acme.crm").first().waitFor();
assert.equal(page.url(), app);

// Any other site's frame stays empty.
const blocked = page.waitForEvent("console", (message) => /frame-ancestors/.test(message.text()));
await page.goto(elsewhere);
await blocked;

// In a tab of its own, after a preview has fetched the link.
const link = hookgov("portal", "link", "acme", "--page", "audit", "--return-url", app);
const previewed = await open();
await previewed.page.route(link, (route) => route.continue({ headers: { ...route.request().headers(), purpose: "prefetch" } }));
await previewed.page.goto(link);
await previewed.sees("This link works once");
await check(previewed.page, "prefetched");
await page.goto(link);
await sees("created endpoint acme.crm");
await check(page, "activity");
hookgov("session", "end", "--tenant", "acme");
await page.goto(`${portal}/app/deliveries`);
assert.equal(page.url(), app);

const forged = new URL(hookgov("portal", "link", "acme", "--return-url", app));
forged.searchParams.set("return_url", "https://evil.example/");
assert.equal((await page.goto(forged.href)).status(), 403);
await sees("leads to https://evil.example, which is not one of the sender's own sites");
await check(page, "foreign-return");
await page.goto(link);
await check(page, "spent-link");
await press("Go back to Example Corp");
await page.waitForURL(app);
await browser.close();
