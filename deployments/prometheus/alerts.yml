groups:
  # A second witness of hookgov's own trouble, and the only one of some. Route these to a pager.
  - name: hookgov-itself
    rules:
      - alert: HookgovDown
        expr: max(up{job="hookgov"}) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: No hookgov process answers
          description: Nothing is accepted, delivered or escalated. Check the processes and their logs.

      - alert: HookgovAbsent
        expr: absent(up{job="hookgov"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Prometheus finds no hookgov process to scrape
          description: Either none is running, or the scrape job is not named hookgov. No other rule can fire meanwhile.

      - alert: HookgovProcessDown
        expr: up{job="hookgov"} == 0 and on () max(up{job="hookgov"}) == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The hookgov process at {{ $labels.instance }} does not answer
          description: Others do. Check its log, and that a process of each role is left.

      - alert: HookgovStoreDown
        expr: count(webhook_store_up == 0)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "hookgov processes that cannot use the store: {{ $value }}"
          description: They refuse events and deliver nothing. Check the database, and run hookgov doctor.

      - alert: HookgovTemporalDown
        expr: count(webhook_temporal_up == 0)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "hookgov processes that cannot reach Temporal: {{ $value }}"
          description: Events are still accepted, but deliveries and escalations wait. Check Temporal, and run hookgov doctor.

      - alert: HookgovNotificationsRefused
        # increase() misses a counter that is above zero when first scraped; the second half does not.
        expr: |
          sum by (integration) (
            increase(webhook_notification_failures_total{outcome="refused"}[15m]) > 0
            or
            (webhook_notification_failures_total{outcome="refused"} > 0
              unless last_over_time(webhook_notification_failures_total[1h] offset 15m))
          )
        labels:
          severity: '{{ if eq $labels.integration "grafana" "smtp" }}ticket{{ else }}page{{ end }}'
        annotations:
          summary: "{{ $labels.integration }} refused a notification from hookgov"
          description: It is not sent again, so an incident may be unannounced. The log has the mend; see also hookgov incident list.

      - alert: HookgovNotificationsStuck
        expr: max(webhook_notification_oldest_age_seconds) > 300
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A notification has gone unsent for {{ $value | humanizeDuration }}
          description: Slack, PagerDuty or Grafana is failing, or no worker runs. Run hookgov doctor and hookgov incident list.

      - alert: HookgovNotEscalating
        # A late delivery opens an incident within seconds, if any worker is running.
        expr: |
          (
            max by (priority) (webhook_backlog_oldest_age_seconds{priority="critical"}) > 300
            or max by (priority) (webhook_backlog_oldest_age_seconds{priority="high"}) > 600
            or max by (priority) (webhook_backlog_oldest_age_seconds{priority="normal"}) > 3900
            or max by (priority) (webhook_backlog_oldest_age_seconds{priority="low"}) > 86700
          )
          and on () max(webhook_open_incidents) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A {{ $labels.priority }} delivery has waited {{ $value | humanizeDuration }}, yet no incident is open
          description: Either no worker is running, or a redelivery is held. Check the workers, and run hookgov doctor.

  # hookgov escalates these by itself, so they page no one a second time.
  - name: hookgov-deliveries
    rules:
      - alert: WebhookCircuitOpen
        # Half-open counts, or each probe would restart the clock.
        expr: max by (service, team) (webhook_circuit_state{state="closed",customer=""}) == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The circuit of {{ $labels.service }} has not been closed for 5 minutes
          description: Its deliveries are held. See hookgov incident list --endpoint {{ $labels.service }}.

      - alert: WebhookBacklogOld
        # The default deadlines. Change them here and in HookgovNotEscalating if the policy does.
        expr: |
          max by (priority) (webhook_backlog_oldest_age_seconds{priority="critical"}) > 30
          or max by (priority) (webhook_backlog_oldest_age_seconds{priority="high"}) > 300
          or max by (priority) (webhook_backlog_oldest_age_seconds{priority="normal"}) > 3600
          or max by (priority) (webhook_backlog_oldest_age_seconds{priority="low"}) > 86400
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: A {{ $labels.priority }} delivery has waited {{ $value | humanizeDuration }}, which is past its deadline
          description: See hookgov delivery list --status pending --priority {{ $labels.priority }}.

      - alert: WebhookMailStuck
        expr: max(webhook_mail_oldest_age_seconds) > 1800
        labels: {severity: ticket}
        annotations:
          summary: A mail or a digest has gone unsent for {{ $value | humanizeDuration }}
          description: Customers are not being told that their endpoints fail. Run hookgov doctor.

      - alert: WebhookOutboxStuck
        expr: max by (outbox) (webhook_outbox_oldest_age_seconds) > 300 or max by (outbox) (webhook_outbox_up) == 0
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: The outbox in {{ $labels.outbox }} is not being relayed
          description: Its rows are safe. Its database is out of reach, or a tenant is at a limit. Run hookgov doctor.

      - alert: WebhookOutboxRowsSetAside
        expr: max by (outbox) (webhook_outbox_set_aside_rows) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Rows set aside in the outbox in {{ $labels.outbox }}: {{ $value }}"
          description: Each has its reason in the column error. Mend it and clear that, or delete it.

      - alert: WebhookFilterFailing
        # The second part sees a series' first failure, which no increase does.
        expr: |
          sum by (service, team) (increase(webhook_filter_failures_total{customer=""}[15m])) > 0
          or sum by (service, team) (webhook_filter_failures_total{customer=""} unless webhook_filter_failures_total offset 15m)
        labels: {severity: ticket}
        annotations:
          summary: The filter of {{ $labels.service }} fails on some payloads, which are not sent
          description: See hookgov delivery list --endpoint {{ $labels.service }} --status canceled.

      - alert: WebhookPostMortemOverdue
        expr: max(webhook_postmortems_overdue) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Overdue post-mortems: {{ $value }}"
          description: See hookgov postmortem list.
