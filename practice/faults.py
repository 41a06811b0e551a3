from practice.api.faults import *  # noqa: F403  # TRANSITIONAL
