apiVersion: apps/v1
kind: Deployment
metadata:
  name: hookgov-worker
  labels: &labels
    app.kubernetes.io/name: hookgov
    app.kubernetes.io/component: worker
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: hookgov
          args: [serve, --role=worker] # the policy and its secrets come from the store
          envFrom:
            - configMapRef: {name: hookgov-settings}
            - secretRef: {name: hookgov}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hookgov-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a database outage would block every node's drain
  selector:
    matchLabels:
      app.kubernetes.io/name: hookgov
      app.kubernetes.io/component: worker
