// What the journeys need of Chromium. With HOOKGOV_TEST_SCREENSHOTS set to a folder, each page that is checked is saved there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

const screenshots = process.env.HOOKGOV_TEST_SCREENSHOTS;
const looks = [
  { width: 1280, colorScheme: "light" },
  { width: 360, colorScheme: "dark" },
  ...(screenshots ? [{ width: 1280, colorScheme: "dark" }, { width: 360, colorScheme: "light" }] : []),
];

export const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--host-resolver-rules=MAP hooks.example.test 127.0.0.1, MAP portal.example.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--test-third-party-cookie-phaseout"],
});

// open returns a page, with the requests that it makes and the errors that it logs.
export async function open() {
  const context = await browser.newContext({ timezoneId: "Europe/Berlin", ignoreHTTPSErrors: true, permissions: ["clipboard-read", "clipboard-write"] });
  const page = await context.newPage();
  const requests = [], errors = [];
  page.on("request", (request) => requests.push(request));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && !/status of 4\d\d/.test(message.text()) && errors.push(message.text()));
  const press = (name) => page.getByRole("button", { name }).or(page.getByRole("link", { name })).first().click();
  const sees = (text) => page.locator("main").getByText(text).first().waitFor();
  return { page, requests, errors, press, sees };
}

export async function screenshot(page, name) {
  if (screenshots) await page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true, caret: "initial" });
}

export async function violations(page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
  return found.violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

// check fails unless the page is accessible, and no wider than the window, in each look.
export async function check(page, name) {
  await page.waitForLoadState();
  for (const { width, colorScheme } of looks) {
    const look = `${name}-${width}-${colorScheme}`;
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    await screenshot(page, look);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    for (const fault of [...(await violations(page)), ...(overflow > 0 ? [`${overflow} pixels too wide`] : [])]) {
      console.error(`${look}: ${fault}`);
      process.exitCode = 1;
    }
  }
}

// checkTheChecks shows that planted markup is stopped by the security policy, and noticed by axe.
export async function checkTheChecks({ page, errors }) {
  assert.deepEqual(errors, []);
  await page.evaluate(() => {
    const script = Object.assign(document.createElement("script"), { textContent: "document.title = 'ran'" });
    document.querySelector("main").append(script, document.createElement("input"));
  });
  assert.notEqual(await page.title(), "ran");
  assert.match((await violations(page)).join(), /^label:/);
  assert.match(errors.join(), /Content Security Policy/);
}
