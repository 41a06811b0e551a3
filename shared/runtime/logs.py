"""The logger of code that commands run too. Left alone it would write to standard output, and spoil `--json`."""

import sys

import structlog

if not structlog.is_configured():
    structlog.configure(logger_factory=lambda *_names: structlog.PrintLogger(sys.stderr))

log = structlog.get_logger()
