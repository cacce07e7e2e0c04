apiVersion: apps/v1
kind: Deployment
metadata:
  name: hookgov-api
  labels: &labels
    app.kubernetes.io/name: hookgov
    app.kubernetes.io/component: api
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
          args: [serve, --role=api, "--listen=0.0.0.0:7400", "--portal-listen=0.0.0.0:7500", --config=/etc/hookgov/hookgov.yaml]
          envFrom:
            - configMapRef: {name: hookgov-settings}
            - secretRef: {name: hookgov}
            - secretRef: {name: hookgov-endpoints}
          ports:
            - {name: api, containerPort: 7400}
            - {name: portal, containerPort: 7500}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending; needs Kubernetes 1.30
          volumeMounts:
            - {name: policy, mountPath: /etc/hookgov, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: hookgov-policy}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hookgov-api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a database outage would block every node's drain
  selector:
    matchLabels:
      app.kubernetes.io/name: hookgov
      app.kubernetes.io/component: api
---
apiVersion: v1
kind: Service
metadata:
  name: hookgov
spec:
  selector:
    app.kubernetes.io/name: hookgov
    app.kubernetes.io/component: api
  ports:
    - {name: api, port: 7400, targetPort: api}
---
# Only the customers' pages. It is the one Service that a public ingress may lead to.
apiVersion: v1
kind: Service
metadata:
  name: hookgov-portal
spec:
  selector:
    app.kubernetes.io/name: hookgov
    app.kubernetes.io/component: api
  ports:
    - {name: portal, port: 7500, targetPort: portal}
