"""The one Jinja set-up of the console's pages and reports."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def template_environment(package: str | None = None) -> Environment:
    """Escapes every value, and fails on a misspelt name. It loads from the `templates` folder of `package`."""
    return Environment(
        loader=PackageLoader(package) if package else None,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
