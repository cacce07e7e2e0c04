apiVersion: 1
providers:
  - name: hookgov
    type: file
    options:
      path: /etc/grafana/dashboards
