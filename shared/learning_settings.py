"""The `[learning]` table."""

from shared.toml_file import Table


class LearningSettings(Table):
    pass
