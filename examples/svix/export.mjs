// Prints every Svix endpoint as a line for `hookgov endpoint import`, and on standard error what needs a hand.
// It prints no line unless it has read them all. With Node 18 or later:
//
//   SVIX_TOKEN=... node export.mjs > endpoints.jsonl
//
// SVIX_SERVER_URL  that of a Svix of your own
// SVIX_TENANTS     tenants' names by application, such as {"shop.eu":"shop_eu"}
// SVIX_UNUSED      those of transformation, oauth and mtls that no endpoint has, and that need not be asked for
//
// It calls the REST API itself. npm's svix cannot read OAuth or mutual TLS, retries no 429, and drops
// the field of an endpoint's events unless the server's name for that is the same as its own.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const { SVIX_TOKEN: token = "", SVIX_SERVER_URL, SVIX_TENANTS = "{}", SVIX_UNUSED = "" } = process.env;
const region = token.match(/\.([a-z]{2})$/)?.[1];
const server = (SVIX_SERVER_URL || (region ? `https://api.${region}.svix.com` : "https://api.svix.com")).replace(/\/+$/, "");

const maxTries = 10;
const maxNameLength = 100;
const maxDescriptionBytes = 1000;
const maxReasonBytes = 500;

class Refusal extends Error {
  constructor(path, status) {
    super(`Svix answered ${status} to GET ${path}${status === 401 ? "; check SVIX_TOKEN" : ""}`);
    this.status = status;
  }
}

// get tries again after a 429, a server's error or a broken connection.
async function get(path) {
  for (let tries = 1; ; tries++) {
    let wait = Math.min(2 ** (tries - 1), 60);
    try {
      const response = await fetch(`${server}/api/v1/${path}`, { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(60_000) });
      const body = await response.text();
      if (response.ok) return JSON.parse(body || "null");
      const asked = parseFloat(response.headers.get("retry-after"));
      if (asked >= 0) wait = asked;
      throw new Refusal(path, response.status);
    } catch (error) {
      const passes = !(error instanceof Refusal) || [429, 500, 502, 503, 504].includes(error.status);
      if (!passes || tries === maxTries) throw error;
      console.error(`${describe(error)}; trying again in ${wait}s`);
    }
    await sleep(wait * 1000);
  }
}

// describe leaves out the parser's own message, which quotes the answer.
function describe(error) {
  if (error instanceof SyntaxError) return `${server} did not answer in JSON`;
  return error.cause ? `${server}: ${error.cause.code ?? error.cause.message}` : error.message;
}

async function list(path) {
  const items = [];
  for (let page = { done: false }; !page.done; ) {
    page = await get(`${path}?${new URLSearchParams({ limit: 250, ...(page.iterator && { iterator: page.iterator }) })}`);
    items.push(...page.data);
  }
  return items;
}

function readChosenTenants() {
  try {
    return new Map(Object.entries(JSON.parse(SVIX_TENANTS)));
  } catch {
    throw new Error('SVIX_TENANTS is not a JSON object, such as {"shop.eu":"shop_eu"}');
  }
}

// tenantsOf names each application's, and refuses two with one name, whose events would go to both.
function tenantsOf(apps) {
  const chosen = readChosenTenants();
  const appsByTenant = new Map();
  const problems = [];
  for (const app of apps) {
    const label = app.uid ?? app.id;
    const tenant = chosen.get(label) ?? label.replaceAll(".", "-");
    const other = appsByTenant.get(tenant);
    if (other) problems.push(`the applications ${other.uid ?? other.id} and ${label} would both be the tenant ${tenant}, and get each other's events`);
    if (!/^[A-Za-z0-9][\w-]{0,63}$/.test(tenant)) {
      problems.push(`the application ${label} cannot be the tenant ${tenant}: a name has up to 64 letters, digits, _ and -, with a letter or digit first`);
    }
    appsByTenant.set(tenant, app);
  }
  if (problems.length > 0) throw new Error(`${problems.join("\n")}\nChoose other names with SVIX_TENANTS='{"APPLICATION":"TENANT"}'`);
  return appsByTenant;
}

const features = [
  { route: "transformation", name: "a transformation", isOn: (found) => found?.enabled && found.code },
  { route: "oauth", name: "OAuth", isOn: (found) => found !== null },
  { route: "mtls", name: "mutual TLS", isOn: (found) => found !== null },
].filter(({ route }) => !SVIX_UNUSED.includes(route));

// doubtAbout says why an endpoint may not get from hookgov what it gets from Svix, if this feature is a reason.
async function doubtAbout(path, { route, name, isOn }) {
  try {
    return isOn(await get(`${path}/${route}`)) ? `it has ${name} in Svix` : null;
  } catch (error) {
    if ([404, 501].includes(error.status)) return null;
    if ([400, 401, 402, 403, 405].includes(error.status)) return `Svix does not say whether it has ${name} (${error.status})`;
    throw error;
  }
}

function shortened(text, bytes) {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

async function convert(tenant, app, endpoint) {
  const path = `app/${app.id}/endpoint/${endpoint.id}`;
  const byUID = `${tenant}.${endpoint.uid ?? endpoint.id}`;
  const name = byUID.length <= maxNameLength ? byUID : `${tenant}.${endpoint.id}`;
  const [{ key }, { headers, sensitive }, ...found] = await Promise.all([
    get(`${path}/secret`), get(`${path}/headers`), ...features.map((feature) => doubtAbout(path, feature)),
  ]);

  const doubts = found.filter(Boolean);
  if (sensitive.length > 0) doubts.push(`Svix does not show its headers ${sensitive.join(", ")}`);
  const signsWithKeyPair = /^wh[ps]k_/.test(key);
  if (signsWithKeyPair) doubts.push("Svix signs for it with a key pair, so its receiver needs a new secret");
  if (doubts.length > 0) console.error(`${name} is paused: ${doubts.join("; ")}`);

  const hasChannels = endpoint.channels?.length > 0;
  if (hasChannels) console.error(`${name} gets only the channels ${endpoint.channels.join(", ")}; replace its filter, which passes nothing`);

  const wholeDescription = (endpoint.description ?? "").replace(/[\s\p{Cc}]+/gu, " ");
  const description = shortened(wholeDescription, maxDescriptionBytes);
  if (description !== wholeDescription) console.error(`${name} has its description cut to ${maxDescriptionBytes} bytes`);

  const throttles = [endpoint, app].map((each) => each.throttleRate ?? each.rateLimit).filter((rate) => rate > 0);
  return {
    name, tenant, url: endpoint.url, description, headers, body: "payload", svix_headers: true,
    secret: `whsec_${signsWithKeyPair ? randomBytes(24).toString("base64") : key.replace(/^whsec_/, "")}`,
    events: endpoint.eventTypes ?? endpoint.filterTypes,
    filter: hasChannels ? "false" : undefined, // or it would be sent other channels' events
    rate_limit: throttles.length > 0 ? Math.min(...throttles) : undefined,
    disabled: endpoint.disabled,
    paused: doubts.length > 0,
    pause_reason: shortened(doubts.join("; "), maxReasonBytes),
  };
}

async function exportAll() {
  if (!token) throw new Error("set SVIX_TOKEN to an API key of the Svix environment");
  const lines = [];
  for (const [tenant, app] of tenantsOf(await list("app"))) {
    for (const endpoint of await list(`app/${app.id}/endpoint`)) {
      lines.push(JSON.stringify(await convert(tenant, app, endpoint)) + "\n");
    }
  }
  return lines;
}

try {
  const lines = await exportAll();
  process.stdout.write(lines.join(""));
  console.error(`Endpoints exported: ${lines.length}.`);
} catch (error) {
  console.error(`Nothing was exported: ${describe(error)}`);
  process.exitCode = 1;
}
