from practice.drill.trails import *  # noqa: F403  # TRANSITIONAL
