# hookgov on a PostgreSQL database and a Temporal namespace that you already have.
# Set the image and the settings below, here or in an overlay. Then:
#
#   kubectl create namespace hookgov
#   kubectl -n hookgov create secret generic hookgov --from-env-file=hookgov.env
#   kubectl -n hookgov create secret generic hookgov-endpoints --from-env-file=endpoints.env
#   kubectl apply -k .
#
# hookgov.env has HOOKGOV_DATABASE_URL, HOOKGOV_ENCRYPTION_KEY, HOOKGOV_OPERATOR_TOKEN, and
# any credentials for sign-on, Temporal, Slack, PagerDuty and Grafana. endpoints.env has each
# variable that a secret_env in the policy names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hookgov

resources:
  - api.yaml
  - worker.yaml

patches:
  - path: pod.yaml
    target: {kind: Deployment}

images:
  - name: hookgov
    newName: registry.example.com/hookgov # built from deployments/Dockerfile
    newTag: v1.0.0

# A change to either gives it a new name, which rolls the pods that use it.
configMapGenerator:
  - name: hookgov-policy
    files: [hookgov.yaml]
  - name: hookgov-settings
    literals:
      - HOOKGOV_TEMPORAL_ADDRESS=temporal-frontend.temporal.svc:7233
      - TEMPORAL_NAMESPACE=hookgov
      - HOOKGOV_PUBLIC_URL=https://hookgov.example.com
      - HOOKGOV_PORTAL_URL=https://webhooks.example.com
      - HOOKGOV_TEMPORAL_UI_URL=https://temporal.example.com
      - HOOKGOV_LOG_FORMAT=json
      # Your ingress's pods, so that the audit log has each client's own address:
      # - HOOKGOV_TRUSTED_PROXY=10.244.0.0/16
      # Single sign-on, with HOOKGOV_OIDC_CLIENT_SECRET in hookgov.env and access.groups in hookgov.yaml:
      # - HOOKGOV_OIDC_ISSUER=https://login.example.com
      # - HOOKGOV_OIDC_CLIENT_ID=hookgov
