# Every target needs a `fleet` label, which the chart's ServiceMonitor adds. docs/operations.md has the cures.
groups:
  - name: kleefleet
    rules:
      - alert: KleefleetNotScraped
        expr: absent(up{fleet!=""})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No target has a `fleet` label, so the fleet is gone or is not being watched.

      - alert: KleefleetSchedulerDown
        expr: count by (fleet) (up{fleet!=""}) unless count by (fleet) (kleefleet_workers)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No scheduler answers, so no new case is found.

      - alert: KleefleetNoWorkers
        expr: max by (fleet) (kleefleet_workers) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker is alive, so no case is worked.

      - alert: KleefleetGatewayDown
        # A fleet need not have a gateway, so only one that was there in the last day is missed.
        expr: |
          count by (fleet) (max_over_time(kleefleet_gateway_agent_slots[1d]) > 0)
          unless count by (fleet) (kleefleet_gateway_agent_slots > 0)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The gateway does not answer, so no repair runs and no webhook is taken.

      - alert: KleefleetHalted
        expr: max by (fleet, reason) (kleefleet_halted{reason!~"paused|disabled|unreachable"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The fleet has stopped ({{ $labels.reason }}) and needs a person. `kleefleet status` says what to do.

      - alert: KleefleetDeskUnavailable
        expr: max by (fleet, reason) (kleefleet_halted{reason=~"disabled|unreachable"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The desk's agent API is {{ $labels.reason }}. The fleet goes on by itself when it is back.

      - alert: KleefleetLeftPaused
        expr: max by (fleet) (kleefleet_halted{reason="paused"} or kleefleet_gateway_paused) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: The fleet has been paused for four hours. `kleefleet resume` lets it go on.

      - alert: KleefleetPollStalled
        expr: |
          time() - max by (fleet) (kleefleet_last_poll_timestamp_seconds) > 300
          unless on (fleet) kleefleet_halted{reason!="paused"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No poll has finished for ten minutes. Check Redis and the scheduler's log.

      - alert: KleefleetBacklogStuck
        expr: |
          max by (fleet) (kleefleet_cases_queued + kleefleet_cases_in_flight) > 0
          unless on (fleet) sum by (fleet) (increase(kleefleet_run_seconds_count[10m])) > 0
          unless on (fleet) kleefleet_halted == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Cases wait and no run ends. Check the model and the gateway with `kleefleet doctor`.

      - alert: KleefleetBacklogGrowing
        expr: max by (fleet) (kleefleet_cases_queued > 100 and deriv(kleefleet_cases_queued[30m]) > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Cases arrive faster than the fleet works them.

      - alert: KleefleetDeskErrors
        expr: |
          sum by (fleet) (rate(kleefleet_desk_requests_total{code=~"0|429|5.."}[10m]))
          / sum by (fleet) (rate(kleefleet_desk_requests_total[10m])) > 0.1
          unless on (fleet) kleefleet_halted{reason!="paused"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the requests to the desk fail or are rate limited.

      - alert: KleefleetRunsFailing
        expr: sum by (fleet) (increase(kleefleet_failed_runs_total[30m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Over five runs have failed in half an hour.

      - alert: KleefleetResolutionsReopened
        expr: |
          sum by (fleet) (increase(kleefleet_reopened_total[1d])) > 2
          and sum by (fleet) (increase(kleefleet_reopened_total[1d]))
          > 0.1 * sum by (fleet) (increase(kleefleet_cases_total{ending="resolved"}[1d]))
        labels: {severity: warning}
        annotations:
          summary: People have reopened over a tenth of the cases that the fleet resolved in a day.

      - alert: KleefleetUnresolvedRepair
        expr: max by (fleet) (kleefleet_gateway_unresolved) > 0
        labels: {severity: warning}
        annotations:
          summary: Nobody knows whether a repair took effect. See `kleefleet invocation list`.

      - alert: KleefleetRunbookDistrusted
        expr: max by (fleet) (kleefleet_gateway_distrusted_runbooks) > 0
        labels: {severity: warning}
        annotations:
          summary: A runbook has lost its trust, and its repairs now need approval.

      - alert: KleefleetApprovalsWaiting
        expr: max by (fleet) (kleefleet_gateway_pending_approvals) > 0
        for: 4h
        labels: {severity: info}
        annotations:
          summary: Requests for approval have been waiting for four hours. See `kleefleet approval list`.

      - alert: KleefleetNeedsAttention
        # A counter is born at 1, which `increase` does not see. Left out: halts and other kinds that have rules of
        # their own, and notices of ordinary work.
        expr: |
          count by (fleet, kind) (
            kleefleet_alerts_total{
              kind!~"disabled|fields|paused|release_undoes|setup|unauthorized|unreachable",
              kind!~"approval_needed|trust_lost|unresolved",
              kind!~"access_ended|approval_asked|approval_comment|published|rate_limited"
            }
            unless kleefleet_alerts_total == last_over_time(kleefleet_alerts_total[1h] offset 30m)
          )
        labels: {severity: warning}
        annotations:
          summary: The fleet raised the alert {{ $labels.kind }}. Its log has the message.
