"""The `[attachments]` table."""

from pydantic import Field

from shared.toml_file import StrictConfig

LARGEST_MEGABYTES = 10


class AttachmentSettings(StrictConfig):
    read: bool = Field(False, description="Read attached text, logs and documents, if the desk's policy allows it too.")
    screenshots: bool = Field(
        False, description="Also have the model read attached pictures. They reach its provider with nothing redacted."
    )
    most_files: int = Field(3, ge=1, le=10, description="How many of a case's files are downloaded, the latest first.")
    most_megabytes: float = Field(5, gt=0, le=LARGEST_MEGABYTES, description="A larger file is not read.")
