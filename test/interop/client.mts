// A producer and a support tool, with a client that is generated from /openapi.json.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const api = createClient<paths>({ baseUrl: process.argv[2], headers: { Authorization: `Bearer ${process.argv[3]}` } });

const sent = await api.POST("/v1/events", {
  params: { header: { "Idempotency-Key": "invoice-7" }, query: { wait: true } },
  body: { event: "invoice.paid", payload: { id: 7 }, priority: "high", refs: { order: "1234" } },
});
assert.equal(sent.response.status, 202);
const id = sent.data!.deliveries![0].id!;

const listed = await api.GET("/v1/deliveries", { params: { query: { "filter.refs": ["order=1234"], "filter.status": "DELIVERY_STATUS_DELIVERED" } } });
assert.deepEqual(listed.data!.deliveries!.map((d) => [d.id, d.priority, d.attempts_spent]), [[id, "PRIORITY_HIGH", 1]]);

const again = await api.POST("/v1/redeliveries", { body: { id } });
assert.equal(again.data!.redelivery!.total, 1);

const missing = await api.GET("/v1/endpoints/{name}", { params: { path: { name: "none" } } });
assert.equal(missing.error!.code, "not_found");

// @ts-expect-error: the types know that an event needs its payload.
assert.equal((await api.POST("/v1/events", { body: { event: "invoice.paid" } })).response.status, 400);
console.log(id);
