"""The audit log: who asked, who decided and what ran, signed and searchable."""
