from practice.drill.inbox import *  # noqa: F403  # TRANSITIONAL
