from shared.consumer import *  # noqa: F403  # TRANSITIONAL
