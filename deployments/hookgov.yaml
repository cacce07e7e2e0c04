# The policy that `make deploy` applies. What it leaves out keeps its default;
# docs/reference/configuration.md lists every key.
endpoints:
  - name: local
    url: http://127.0.0.1:9000/hooks   # loopback needs --allow-own-network 127.0.0.0/8
    secret_env: HOOKGOV_SECRET
