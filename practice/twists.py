from practice.drill.twists import *  # noqa: F403  # TRANSITIONAL
