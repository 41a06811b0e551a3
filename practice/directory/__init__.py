"""A small LDAP server in memory, which the real connector talks to on loopback. It behaves as OpenLDAP with ppolicy."""
