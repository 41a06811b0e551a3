"""Whether the embedding model loads, and whether it is the one that the fleet learned with."""

from console.doctor.report import DoctorReport
from learning.embeddings.loading import load_encoder
from learning.history.progress import History
from learning.refresh import last_summary
from shared.settings import Settings
from shared.store.connection import Redis

TOPIC = "embeddings"


def check(settings: Settings, redis: Redis | None, report: DoctorReport) -> None:
    if not (encoder := load_encoder(settings.learning.embeddings)):
        return
    model = encoder.model
    report.add(TOPIC, "ok", f"{model.name} loads (digest {model.digest}).")
    summary = last_summary(History(redis, settings.learning.max_cases).notes()) if redis else None
    if summary and summary.embeddings_digest != model.digest:
        made = f"with other files ({summary.embeddings})" if summary.embeddings else "without a model"
        found = f"What was learned was made {made}, so routing and similar cases go by words alone."
        report.add(TOPIC, "warn", found, "kleefleet learn")
