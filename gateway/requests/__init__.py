"""Fulfilling a service request: `runner` takes a `job` through the `steps`, which act on the pure `decisions`.

`records`, `picks`, `calendar` and `ends` are what the gateway remembers. `take_back` ends access after its last day.
"""
