"""Telling that several cases with no runbook report one outage. That only ever adds a line to a note, and an alert."""
