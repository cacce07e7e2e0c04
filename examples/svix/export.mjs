// Prints every Svix endpoint as a line for `hookgov endpoint import`, and on standard error what needs a hand.
// Run it where the npm package svix is installed: SVIX_TOKEN=... node export.mjs > endpoints.jsonl
import { Svix } from "svix";

const svix = new Svix(process.env.SVIX_TOKEN, { serverUrl: process.env.SVIX_SERVER_URL });

async function* each(list) {
  for (let page = { done: false }; !page.done; ) {
    page = await list({ iterator: page.iterator, limit: 250 });
    yield* page.data;
  }
}

for await (const app of each((options) => svix.application.list(options))) {
  const tenant = (app.uid ?? app.id).replaceAll(".", "-");
  for await (const endpoint of each((options) => svix.endpoint.list(app.id, options))) {
    const name = `${tenant}.${endpoint.uid ?? endpoint.id}`;
    const { key } = await svix.endpoint.getSecret(app.id, endpoint.id);
    const { headers, sensitive } = await svix.endpoint.getHeaders(app.id, endpoint.id);
    if (sensitive.length > 0) console.error(`${name}: Svix does not show ${sensitive.join(", ")}; add each to its headers`);
    if (endpoint.channels?.length > 0) console.error(`${name}: it gets only the channels ${endpoint.channels.join(", ")}; replace its filter, which passes nothing`);
    console.log(JSON.stringify({
      name, tenant, url: endpoint.url, headers, body: "payload", svix_headers: true,
      secret: key.startsWith("whsec_") ? key : `whsec_${key}`,
      events: endpoint.filterTypes, description: endpoint.description.replace(/\s+/g, " "),
      rate_limit: endpoint.throttleRate ?? endpoint.rateLimit,
      paused: endpoint.disabled,
      filter: endpoint.channels?.length > 0 ? "false" : null, // or it would be sent other channels' events
    }));
  }
}
