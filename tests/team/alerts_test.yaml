# For `promtool test rules`. Two web processes, a and b, are scraped each minute.
rule_files: [../../deploy/alerts.yaml]
tests:
  - name: a healthy fleet is quiet
    interval: 1m
    input_series:
      - {series: 'watchkeeper_last_seen_timestamp_seconds{process="worker"}', values: 0+60x90}
      - {series: 'watchkeeper_source_state{cluster="east",source="events",state="ok"}', values: 1x90}
      - {series: 'watchkeeper_source_state{cluster="east",source="policies",state="not_installed"}', values: 1x90}
      - {series: 'watchkeeper_source_state{cluster="resting",source="events",state="stale"}', values: 1x90}
      - {series: 'watchkeeper_cluster_paused{cluster="resting"}', values: 1x90}
      - {series: 'watchkeeper_readiness{cluster="east",verdict="blocked"}', values: 0x90}
      - {series: 'watchkeeper_policy_episodes{cluster="east",kind="flood"}', values: 0x90}
      - {series: 'watchkeeper_kubelet_findings{cluster="east",severity="warning"}', values: 3x90}
      - {series: watchkeeper_notification_rules_failing, values: 0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}

  - name: silence is an alert
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="WatchkeeperDown"}', value: 1}]

  - name: each trouble fires once, however many processes report it
    interval: 1m
    input_series:
      - {series: 'watchkeeper_last_seen_timestamp_seconds{process="beat",instance="a"}', values: 0+60x90}
      - {series: 'watchkeeper_last_seen_timestamp_seconds{process="worker",instance="a"}', values: 0x90}
      - {series: 'watchkeeper_last_seen_timestamp_seconds{process="worker",instance="b"}', values: 0x90}
      - {series: 'watchkeeper_source_state{cluster="east",source="events",state="error"}', values: 1x74 stale}
      - {series: 'watchkeeper_source_state{cluster="east",source="events",state="unreachable"}', values: _x75 1x15}
      - {series: 'watchkeeper_cluster_paused{cluster="east"}', values: 0x90}
      - {series: 'watchkeeper_readiness{cluster="east",verdict="blocked"}', values: 1x90}
      - {series: 'watchkeeper_policy_episodes{cluster="east",kind="flood",instance="a"}', values: 2x90}
      - {series: 'watchkeeper_policy_episodes{cluster="east",kind="flood",instance="b"}', values: 2x90}
      - {series: 'watchkeeper_kubelet_findings{cluster="east",severity="error"}', values: 1x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="WatchkeeperNotCollecting"}', value: 1}
          - {labels: '{alertname="WatchkeeperSourceFailing"}', value: 1}
          - {labels: '{alertname="WatchkeeperUpgradeBlocked"}', value: 1}
          - {labels: '{alertname="WatchkeeperPolicyChurn"}', value: 1}
          - {labels: '{alertname="WatchkeeperKubeletConfigError"}', value: 1}

  - name: a notification rule that keeps failing is an alert
    interval: 1m
    input_series:
      - {series: 'watchkeeper_last_seen_timestamp_seconds{process="worker"}', values: 0+60x90}
      - {series: watchkeeper_notification_rules_failing, values: 2x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{alertname="WatchkeeperNotificationsFailing"}', value: 1}]
