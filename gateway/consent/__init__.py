"""Named approvers: who is asked, their links, their decisions, and the passwords that are offered to them once."""
