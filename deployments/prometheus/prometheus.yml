global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Alerts reach a person only through an Alertmanager. Name yours:
# alerting:
#   alertmanagers:
#     - static_configs: [{targets: ["alertmanager:9093"]}]

scrape_configs:
  - job_name: hookgov # the rules look for this name
    static_configs:
      - targets: ["hookgov:7401"] # --metrics-listen, of every process
