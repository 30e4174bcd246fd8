# Every web process reports the same figures, so each of these Prometheus rules takes their max.
groups:
  - name: watchkeeper
    rules:
      - alert: WatchkeeperDown
        expr: absent(watchkeeper_last_seen_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Watchkeeper can't be scraped, so its other alerts can't fire.

      - alert: WatchkeeperNotCollecting
        expr: time() - max by (process) (watchkeeper_last_seen_timestamp_seconds) > 180
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Watchkeeper's {{ $labels.process }} has stopped. Clusters forget events after about an hour."

      - alert: WatchkeeperNotificationsFailing
        expr: max(watchkeeper_notification_rules_failing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A notification rule keeps failing. Watchkeeper's admin says which, and why."

      # This counts across states, so that a source that fails in changing ways still fires.
      - alert: WatchkeeperSourceFailing
        expr: |
          count by (cluster) (max by (cluster, source) (watchkeeper_source_state{state!~"ok|not_installed"}))
          unless on (cluster) watchkeeper_cluster_paused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Watchkeeper can't keep up with {{ $value }} of the sources of {{ $labels.cluster }}."

      - alert: WatchkeeperUpgradeBlocked
        expr: max by (cluster) (watchkeeper_readiness{verdict="blocked"}) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The next upgrade of {{ $labels.cluster }} is blocked. Its Removals page says by what."

      - alert: WatchkeeperPreflightBlocked
        expr: |
          max by (cluster) (watchkeeper_preflight{verdict="blocked"}) == 1
          unless on (cluster) watchkeeper_readiness{verdict="blocked"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The next upgrade of {{ $labels.cluster }} would not finish. Its Upgrades page says why."

      - alert: WatchkeeperPolicyChurn
        expr: max by (cluster, kind) (watchkeeper_policy_episodes) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A policy {{ $labels.kind }} is going on in {{ $labels.cluster }}."

      # This fires at once, as the pool is already rolling the config out.
      - alert: WatchkeeperKubeletConfigError
        expr: max by (cluster) (watchkeeper_kubelet_findings{severity="error"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "A KubeletConfig in {{ $labels.cluster }} has an error."
