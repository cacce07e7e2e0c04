// A receiver that behaves as IIS does: it offers HTTP/2, asks for HTTP/1.1, reads
// the request, and then renegotiates for the client's certificate. Go cannot do the last.
import { constants, createSecureServer } from "node:http2";

const { CERT: cert, KEY: key, CLIENT_CERT: ca } = process.env;
const server = createSecureServer({ cert, key, ca, allowHTTP1: true, maxVersion: "TLSv1.2" }, (request, response) => {
  if (request.httpVersionMajor === 2) {
    request.stream.on("error", () => {}).close(constants.NGHTTP2_HTTP_1_1_REQUIRED);
    return;
  }
  request.resume().on("end", () => {
    request.socket.renegotiate({ requestCert: true, rejectUnauthorized: false }, () => {
      // Node calls back before the client's certificate has been read.
      setTimeout(() => response.writeHead(request.socket.getPeerCertificate().raw ? 200 : 403).end(), 200);
    });
  });
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
