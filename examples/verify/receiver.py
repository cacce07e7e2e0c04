"""For trying out verify.py: HOOKGOV_SECRET=... python3 receiver.py [port]"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from verify import verify


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        genuine = verify(body, self.headers.get("X-MUTX-Signature"), os.environ.get("HOOKGOV_SECRET"))
        self.send_response(204 if genuine else 401)
        self.end_headers()


server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9000), Handler)
print(f"http://127.0.0.1:{server.server_port}/hooks", flush=True)
server.serve_forever()
