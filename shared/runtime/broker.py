from shared.store.broker import *  # noqa: F403  # TRANSITIONAL
