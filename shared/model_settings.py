"""The `[model]` table."""

from shared.toml_file import Table


class ModelSettings(Table):
    pass
