# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one process stops, and later the other
    interval: 1m
    input_series:
      - {series: 'up{job="hookgov",instance="a"}', values: 1 0x20}
      - {series: 'up{job="hookgov",instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: HookgovProcessDown, eval_time: 5m, exp_alerts: []}
      - alertname: HookgovProcessDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: ticket, job: hookgov, instance: a}
            exp_annotations:
              summary: The hookgov process at a does not answer
              description: Others do. Check its log, and that a process of each role is left.
      - {alertname: HookgovDown, eval_time: 10m, exp_alerts: []}
      - alertname: HookgovDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: No hookgov process answers
              description: Nothing is accepted, delivered or escalated. Check the processes and their logs.
      - {alertname: HookgovProcessDown, eval_time: 11m, exp_alerts: []}
      - {alertname: HookgovAbsent, eval_time: 11m, exp_alerts: []}

  - name: the last target disappears
    interval: 1m
    input_series:
      - {series: 'up{job="hookgov",instance="a"}', values: 1 1 stale}
      - {series: 'up{job="other"}', values: 1x10}
    alert_rule_test:
      - {alertname: HookgovAbsent, eval_time: 3m, exp_alerts: []}
      - alertname: HookgovAbsent
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: page, job: hookgov}
            exp_annotations:
              summary: Prometheus finds no hookgov process to scrape
              description: Either none is running, or the scrape job is not named hookgov. No other rule can fire meanwhile.

  - name: a blip is ignored, and an outage is one alert
    interval: 1m
    input_series:
      - {series: 'webhook_store_up{instance="a"}', values: 1 0 1 0 0 1}
      - {series: 'webhook_store_up{instance="b"}', values: 1 1 1 0 0 1}
      - {series: 'webhook_temporal_up{instance="a"}', values: 1 0 1 0 0 1}
      - {series: 'webhook_temporal_up{instance="b"}', values: 1x5}
    alert_rule_test:
      - {alertname: HookgovStoreDown, eval_time: 1m, exp_alerts: []}
      - alertname: HookgovStoreDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "hookgov processes that cannot use the store: 2"
              description: They refuse events and deliver nothing. Check the database, and run hookgov doctor.
      - {alertname: HookgovStoreDown, eval_time: 5m, exp_alerts: []}
      - {alertname: HookgovTemporalDown, eval_time: 1m, exp_alerts: []}
      - alertname: HookgovTemporalDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "hookgov processes that cannot reach Temporal: 1"
              description: Events are still accepted, but deliveries and escalations wait. Check Temporal, and run hookgov doctor.
      - {alertname: HookgovTemporalDown, eval_time: 5m, exp_alerts: []}

  - name: refusals count from the first, and retries do not
    interval: 1m
    input_series:
      - {series: 'webhook_notification_failures_total{integration="slack",outcome="refused"}', values: 0x19 1x30}
      - {series: 'webhook_notification_failures_total{integration="grafana",outcome="refused"}', values: _x20 1x30}
      - {series: 'webhook_notification_failures_total{integration="pagerduty",outcome="refused"}', values: 0x50}
      - {series: 'webhook_notification_failures_total{integration="pagerduty",outcome="retried"}', values: 0+1x50}
    alert_rule_test:
      - {alertname: HookgovNotificationsRefused, eval_time: 19m, exp_alerts: []}
      - alertname: HookgovNotificationsRefused
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: page, integration: slack}
            exp_annotations:
              summary: slack refused a notification from hookgov
              description: It is not sent again, so an incident may be unannounced. The log has the mend; see also hookgov incident list.
          - exp_labels: {severity: ticket, integration: grafana}
            exp_annotations:
              summary: grafana refused a notification from hookgov
              description: It is not sent again, so an incident may be unannounced. The log has the mend; see also hookgov incident list.
      - {alertname: HookgovNotificationsRefused, eval_time: 40m, exp_alerts: []}

  - name: an old refusal is not news after a gap in the scrapes
    interval: 1m
    input_series:
      - {series: 'webhook_notification_failures_total{integration="slack",outcome="refused"}', values: 1x20 _x10 1x20}
    alert_rule_test:
      - {alertname: HookgovNotificationsRefused, eval_time: 42m, exp_alerts: []}

  - name: a notification stays unsent
    interval: 1m
    input_series:
      - {series: 'webhook_notification_oldest_age_seconds{instance="a"}', values: 0+60x10}
      - {series: 'webhook_notification_oldest_age_seconds{instance="b"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: HookgovNotificationsStuck, eval_time: 6m, exp_alerts: []}
      - alertname: HookgovNotificationsStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: A notification has gone unsent for 7m 0s
              description: Slack, PagerDuty or Grafana is failing, or no worker runs. Run hookgov doctor and hookgov incident list.

  - name: each priority has its own deadline
    interval: 1m
    input_series:
      - {series: 'webhook_backlog_oldest_age_seconds{priority="critical"}', values: 0+60x10}
      - {series: 'webhook_backlog_oldest_age_seconds{priority="high"}', values: 300x10}
      - {series: 'webhook_backlog_oldest_age_seconds{priority="normal"}', values: 3601x10}
      - {series: 'webhook_backlog_oldest_age_seconds{priority="low"}', values: 86400x10}
      - {series: 'webhook_open_incidents{tier="1"}', values: 0x7 1x3}
      - {series: 'webhook_open_incidents{tier="2"}', values: 0x10}
    alert_rule_test:
      - {alertname: WebhookBacklogOld, eval_time: 1m, exp_alerts: []}
      - alertname: WebhookBacklogOld
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: ticket, priority: critical}
            exp_annotations:
              summary: A critical delivery has waited 3m 0s, which is past its deadline
              description: See hookgov delivery list --status pending --priority critical.
          - exp_labels: {severity: ticket, priority: normal}
            exp_annotations:
              summary: A normal delivery has waited 1h 0m 1s, which is past its deadline
              description: See hookgov delivery list --status pending --priority normal.
      - {alertname: HookgovNotEscalating, eval_time: 6m, exp_alerts: []}
      - alertname: HookgovNotEscalating
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page, priority: critical}
            exp_annotations:
              summary: A critical delivery has waited 7m 0s, yet no incident is open
              description: Either no worker is running, or a redelivery is held. Check the workers, and run hookgov doctor.
      - {alertname: HookgovNotEscalating, eval_time: 8m, exp_alerts: []}

  - name: probes do not restart the clock of a circuit
    interval: 1m
    input_series:
      - {series: 'webhook_circuit_state{service="billing",state="closed",instance="a"}', values: 1 0x5 1}
      - {series: 'webhook_circuit_state{service="billing",state="closed",instance="b"}', values: 1 0x5 1}
      - {series: 'webhook_circuit_state{service="billing",state="open",instance="a"}', values: 0 1 0 1 0 1 0 0}
      - {series: 'webhook_circuit_state{service="billing",state="half-open",instance="a"}', values: 0 0 1 0 1 0 1 0}
      - {series: 'webhook_circuit_state{service="crm",state="closed",instance="a"}', values: 1x7}
      - {series: 'webhook_circuit_state{service="acme.crm",state="closed",customer="true",instance="a"}', values: 0x7}
    alert_rule_test:
      - {alertname: WebhookCircuitOpen, eval_time: 5m, exp_alerts: []}
      - alertname: WebhookCircuitOpen
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: ticket, service: billing}
            exp_annotations:
              summary: The circuit of billing has not been closed for 5 minutes
              description: Its deliveries are held. See hookgov incident list --endpoint billing.
      - {alertname: WebhookCircuitOpen, eval_time: 7m, exp_alerts: []}

  - name: mail that cannot go out is a ticket
    interval: 1m
    input_series:
      - {series: 'webhook_mail_oldest_age_seconds{instance="a"}', values: 1800 1860}
    alert_rule_test:
      - {alertname: WebhookMailStuck, eval_time: 0m, exp_alerts: []}
      - alertname: WebhookMailStuck
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: A mail or a digest has gone unsent for 31m 0s
              description: Customers are not being told that their endpoints fail. Run hookgov doctor.

  - name: every process reports the same post-mortems
    interval: 1m
    input_series:
      - {series: 'webhook_postmortems_overdue{instance="a"}', values: 0 2}
      - {series: 'webhook_postmortems_overdue{instance="b"}', values: 0 2}
    alert_rule_test:
      - {alertname: WebhookPostMortemOverdue, eval_time: 0m, exp_alerts: []}
      - alertname: WebhookPostMortemOverdue
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Overdue post-mortems: 2"
              description: See hookgov postmortem list.

  - name: an outbox that is late, out of reach or has bad rows is a ticket
    interval: 1m
    input_series:
      - {series: 'webhook_outbox_oldest_age_seconds{outbox="late"}', values: 0 301 361}
      - {series: 'webhook_outbox_up{outbox="away"}', values: 1 0 0}
      - {series: 'webhook_outbox_set_aside_rows{outbox="late"}', values: 0 0 2}
    alert_rule_test:
      - {alertname: WebhookOutboxStuck, eval_time: 1m, exp_alerts: []}
      - alertname: WebhookOutboxStuck
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: ticket, outbox: late}
            exp_annotations:
              summary: The outbox in late is not being relayed
              description: Its rows are safe. Its database is out of reach, or a tenant is at a limit. Run hookgov doctor.
          - exp_labels: {severity: ticket, outbox: away}
            exp_annotations:
              summary: The outbox in away is not being relayed
              description: Its rows are safe. Its database is out of reach, or a tenant is at a limit. Run hookgov doctor.
      - {alertname: WebhookOutboxRowsSetAside, eval_time: 1m, exp_alerts: []}
      - alertname: WebhookOutboxRowsSetAside
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: ticket, outbox: late}
            exp_annotations:
              summary: "Rows set aside in the outbox in late: 2"
              description: Each has its reason in the column error. Mend it and clear that, or delete it.

  - name: a filter's first failure is a ticket, unless it is a customer's
    interval: 1m
    input_series:
      - {series: 'webhook_filter_failures_total{service="crm"}', values: _ 1x30}
      - {series: 'webhook_filter_failures_total{service="acme.crm",customer="true"}', values: 1+1x30}
    alert_rule_test:
      - alertname: WebhookFilterFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: ticket, service: crm}
            exp_annotations:
              summary: The filter of crm fails on some payloads, which are not sent
              description: See hookgov delivery list --endpoint crm --status canceled.
      - {alertname: WebhookFilterFailing, eval_time: 20m, exp_alerts: []}
