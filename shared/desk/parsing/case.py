from shared.desk.case_reader import *  # noqa: F403  # TRANSITIONAL
