from practice.api.shapes import *  # noqa: F403  # TRANSITIONAL
