from practice.drill.outcomes import *  # noqa: F403  # TRANSITIONAL
