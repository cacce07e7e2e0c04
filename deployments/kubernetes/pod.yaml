# What both Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7401"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be named HOOKGOV_…, as the settings are
      terminationGracePeriodSeconds: 50 # longer than preStop and --drain-timeout together
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hookgov
          image: hookgov
          env:
            - {name: HOOKGOV_METRICS_LISTEN, value: "0.0.0.0:7401"}
            # Named one by one, so that a missing key stops the pod with a clear message.
            - name: HOOKGOV_DATABASE_URL
              valueFrom: {secretKeyRef: {name: hookgov, key: HOOKGOV_DATABASE_URL}}
            - name: HOOKGOV_ENCRYPTION_KEY
              valueFrom: {secretKeyRef: {name: hookgov, key: HOOKGOV_ENCRYPTION_KEY}}
          ports:
            - {name: metrics, containerPort: 7401}
          startupProbe: # leaves five minutes for a migration
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
