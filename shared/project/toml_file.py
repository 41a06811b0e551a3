from shared.toml_file import *  # noqa: F403  # TRANSITIONAL
