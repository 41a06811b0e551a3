"""Fulfilling a service request: `runner` has its words resolved, its approvers asked, and its `parts` carried out.

`approvers` and `decisions` are pure. `records`, `picks`, `calendar` and `ends` are what the gateway remembers.
"""
