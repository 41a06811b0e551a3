# For `promtool test rules`. Each rule is seen firing, and silent just short of its cause.
rule_files: [../../helm/kleefleet/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy fleet raises nothing
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x300}
      - {series: 'kleefleet_workers{fleet="a"}', values: 2x300}
      - {series: 'kleefleet_halted{fleet="a",reason="paused"}', values: 0x300}
      - {series: 'kleefleet_halted{fleet="a",reason="setup"}', values: 0x300}
      - {series: 'kleefleet_last_poll_timestamp_seconds{fleet="a"}', values: 0+60x300}
      - {series: 'kleefleet_cases_queued{fleet="a"}', values: 900-2x300}
      - {series: 'kleefleet_cases_in_flight{fleet="a"}', values: 3x300}
      - {series: 'kleefleet_run_seconds_count{fleet="a"}', values: 0+2x300}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="200"}', values: 0+100x300}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="409"}', values: 0+30x300}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="500"}', values: 0+2x300}
      - {series: 'kleefleet_cases_total{fleet="a",ending="resolved"}', values: 0+1x300}
      - {series: 'kleefleet_reopened_total{fleet="a"}', values: 0+0.05x300}
      - {series: 'kleefleet_failed_runs_total{fleet="a"}', values: 0+0.1x300}
      - {series: 'kleefleet_alerts_total{fleet="a",kind="published"}', values: 0+1x300}
      - {series: 'kleefleet_gateway_agent_slots{fleet="a"}', values: 10x300}
      - {series: 'kleefleet_gateway_paused{fleet="a"}', values: 0x300}
      - {series: 'kleefleet_gateway_unresolved{fleet="a"}', values: 0x300}
      - {series: 'kleefleet_gateway_distrusted_runbooks{fleet="a"}', values: 0x300}
      - {series: 'kleefleet_gateway_pending_approvals{fleet="a"}', values: 0x300}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 5h, exp_samples: []}

  - name: targets with no fleet label
    interval: 1m
    input_series:
      - {series: 'up{job="kleefleet"}', values: 1x20}
    promql_expr_test:
      - expr: &firing count by (alertname, fleet, reason, kind) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{alertname="KleefleetNotScraped"}', value: 1}]

  - name: processes go in one fleet, while another has never had a gateway
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x30}
      - {series: 'up{fleet="b"}', values: 1x30}
      - {series: 'kleefleet_workers{fleet="a"}', values: 1x4 0x9 stale}
      - {series: 'kleefleet_workers{fleet="b"}', values: 1x30}
      - {series: 'kleefleet_gateway_agent_slots{fleet="a"}', values: 10x14 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: []}
      - expr: *firing
        eval_time: 9m
        exp_samples: [{labels: '{alertname="KleefleetNoWorkers",fleet="a"}', value: 1}]
      - expr: *firing
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="KleefleetSchedulerDown",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetGatewayDown",fleet="a"}', value: 1}

  - name: a halt is one alert however many schedulers see it, and silences its symptoms
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x300}
      - {series: 'kleefleet_workers{fleet="a"}', values: 1x300}
      - {series: 'kleefleet_halted{fleet="a",reason="unauthorized",instance="1"}', values: 1x300}
      - {series: 'kleefleet_halted{fleet="a",reason="unauthorized",instance="2"}', values: 1x300}
      - {series: 'kleefleet_halted{fleet="a",reason="disabled"}', values: 1x300}
      - {series: 'kleefleet_halted{fleet="a",reason="paused"}', values: 1x300}
      - {series: 'kleefleet_gateway_paused{fleet="a",instance="3"}', values: 1x300}
      - {series: 'kleefleet_last_poll_timestamp_seconds{fleet="a"}', values: 0x300}
      - {series: 'kleefleet_cases_queued{fleet="a"}', values: 5x300}
      - {series: 'kleefleet_cases_in_flight{fleet="a"}', values: 0x300}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="503"}', values: 0+1x300}
    alert_rule_test:
      - alertname: KleefleetHalted
        eval_time: 2m
        exp_alerts:
          - exp_labels: {fleet: a, reason: unauthorized, severity: critical}
            exp_annotations:
              summary: The fleet has stopped (unauthorized) and needs a person. `kleefleet status` says what to do.
      - {alertname: KleefleetDeskUnavailable, eval_time: 9m}
      - {alertname: KleefleetLeftPaused, eval_time: 3h}
    promql_expr_test:
      - expr: *firing
        eval_time: 5h
        exp_samples:
          - {labels: '{alertname="KleefleetHalted",fleet="a",reason="unauthorized"}', value: 1}
          - {labels: '{alertname="KleefleetDeskUnavailable",fleet="a",reason="disabled"}', value: 1}
          - {labels: '{alertname="KleefleetLeftPaused",fleet="a"}', value: 1}

  - name: work stops with no halt to explain it
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x60}
      - {series: 'kleefleet_workers{fleet="a"}', values: 1x60}
      - {series: 'kleefleet_halted{fleet="a",reason="setup"}', values: 0x60}
      - {series: 'kleefleet_last_poll_timestamp_seconds{fleet="a"}', values: 0x60}
      - {series: 'kleefleet_cases_queued{fleet="a"}', values: 100+5x60}
      - {series: 'kleefleet_cases_in_flight{fleet="a"}', values: 0x60}
      - {series: 'kleefleet_run_seconds_count{fleet="a"}', values: 7x60}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="200"}', values: 0+8x60}
      - {series: 'kleefleet_desk_requests_total{fleet="a",code="0"}', values: 0+2x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="KleefleetPollStalled",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetBacklogStuck",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetBacklogGrowing",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetDeskErrors",fleet="a"}', value: 1}

  - name: runs and repairs go wrong
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x300}
      - {series: 'kleefleet_workers{fleet="a"}', values: 1x300}
      - {series: 'kleefleet_failed_runs_total{fleet="a"}', values: 0+1x300}
      - {series: 'kleefleet_cases_total{fleet="a",ending="resolved"}', values: 0+1x300}
      - {series: 'kleefleet_reopened_total{fleet="a"}', values: 0+0.2x300}
      - {series: 'kleefleet_gateway_unresolved{fleet="a"}', values: 0x9 1x290}
      - {series: 'kleefleet_gateway_distrusted_runbooks{fleet="a"}', values: 0x9 1x290}
      - {series: 'kleefleet_gateway_pending_approvals{fleet="a"}', values: 1x300}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5h
        exp_samples:
          - {labels: '{alertname="KleefleetRunsFailing",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetResolutionsReopened",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetUnresolvedRepair",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetRunbookDistrusted",fleet="a"}', value: 1}
          - {labels: '{alertname="KleefleetApprovalsWaiting",fleet="a"}', value: 1}

  - name: the first alert of a kind fires and clears, and so does the second
    interval: 1m
    input_series:
      - {series: 'up{fleet="a"}', values: 1x120}
      - {series: 'kleefleet_workers{fleet="a"}', values: 1x120}
      - {series: 'kleefleet_alerts_total{fleet="a",kind="model_down"}', values: _x10 1x59 2x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples: &model-down [{labels: '{alertname="KleefleetNeedsAttention",fleet="a",kind="model_down"}', value: 1}]
      - {expr: *firing, eval_time: 50m, exp_samples: []}
      - {expr: *firing, eval_time: 75m, exp_samples: *model-down}
      - {expr: *firing, eval_time: 110m, exp_samples: []}
