// For trying out verify.mjs: HOOKGOV_SECRET=... node receiver.mjs [port]
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { verify } from "./verify.mjs";

const server = createServer(async (request, response) => {
  const body = await buffer(request).catch(() => "");
  const genuine = verify(body, request.headers["x-mutx-signature"], process.env.HOOKGOV_SECRET);
  response.writeHead(genuine ? 204 : 401).end();
});
server.listen(Number(process.argv[2] ?? 9000), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}/hooks`);
});
