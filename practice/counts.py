from practice.drill.counts import *  # noqa: F403  # TRANSITIONAL
