"""Ansible playbooks as tools: a `manifest` names one, the `executor` runs it, and its `recap` says how it went."""
