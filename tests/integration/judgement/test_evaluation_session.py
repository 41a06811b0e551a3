import pytest

from console.evaluation import jobs
from practice.server import serve
from shared.settings import Settings
from shared.store import tenancy


@pytest.mark.parametrize(
    "job",
    [
        lambda output: jobs.learn(from_scratch=True),
        lambda output: jobs.score_history(None, output, with_model=False),
        jobs.score_shadow,
    ],
    ids=["learn", "replay", "report"],
)
def test_another_desks_redis_is_refused_and_left_as_it_was(job, store, redis_url, tmp_path, monkeypatch):
    tenancy.occupy(Settings(desk={"url": "https://theirs.example.org/api"}), store)
    before = store.keys()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KLEEFLEET_REDIS_URL", redis_url)
    with serve() as desk:
        monkeypatch.setenv("KLEEFLEET_DESK_URL", desk.url)
        monkeypatch.setenv("KLEEFLEET_DESK_TOKEN", "token")

        with pytest.raises(tenancy.ForeignDatabaseError):
            job(tmp_path / "report.html")

    assert store.keys() == before
