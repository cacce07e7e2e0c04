// Prints each endpoint's URL, events and secret as one of Svix's own libraries reads them: node svix.mjs PACKAGE SERVER
const [library, serverUrl] = process.argv.slice(2);
const { Svix } = await import(library);
const svix = new Svix("token", { serverUrl });

for (const app of (await svix.application.list()).data) {
  for (let page = { done: false }; !page.done; ) {
    page = await svix.endpoint.list(app.id, { iterator: page.iterator });
    for (const endpoint of page.data) {
      const { key } = await svix.endpoint.getSecret(app.id, endpoint.id);
      console.log(endpoint.url, (endpoint.eventTypes ?? endpoint.filterTypes ?? []).join(","), key);
    }
  }
}
