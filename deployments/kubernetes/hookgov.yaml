# The policy, which the API pods apply as they start. docs/reference/configuration.md lists every key.
endpoints:
  - name: billing
    url: https://billing.example.com/hooks # a receiver inside the cluster needs HOOKGOV_ALLOW_OWN_NETWORK
    secret_env: BILLING_SECRET
