from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fakeredis import FakeRedis
from structlog.testing import capture_logs

from learning import retrieval
from learning.artifact import encode
from learning.knowledge.articles import load_articles, read_folder
from learning.knowledge.search import CLEAR, PASSAGE_CHARS, Knowledge
from learning.retrieval import Retriever
from learning.train import train
from shared.settings import Settings
from shared.store.fleet import learned
from shared.verdict import Evidence
from tests.unit.learning.made_up import NETWORK, arriving, history

ARTICLES = {
    "correo/movil.md": (
        "# Configurar el correo en el teléfono\n\n## Antes de empezar\n\nTenga a mano su contraseña.\n\n"
        "<!-- pendiente de revisar -->\n## Pasos\n\nAbra Outlook y añada su cuenta.\n\n```\n# no es un título\n```\n"
    ),
    "faq.md": (
        "---\ntitle: Questions\n---\n## How to book a meeting room\n\nAdd the room to your event as a guest.\n\n"
        "## How to scan a document\n\nPress Scan on the copier and pick your name.\n"
    ),
    "vacaciones.HTML": (
        "<html><head><title>Wiki</title><style>p{color:red}</style></head><body><nav>Inicio</nav>"
        "<h1>Activar la <b>respuesta autom&aacute;tica</b></h1><!-- nota del editor --><p>Entre en Ajustes.</p>"
        "<script>var secreto = 1</script><p>Indique sus fechas de vacaciones.</p></body></html>"
    ),
    "vpn.txt": "Instalar la VPN\n\nDescargue el cliente del portal e inicie sesión con su correo.\n",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retrieval, "LOOK_SECONDS", 0)
    for name, text in ARTICLES.items():
        Path("knowledge", name).parent.mkdir(parents=True, exist_ok=True)
        Path("knowledge", name).write_text(text, encoding="utf-8")
    return Path("knowledge")


def search(folder, subject, description=""):
    return Knowledge(load_articles(folder)).search(subject, description)


@pytest.mark.parametrize(
    ("asked", "source"),
    [
        ("Hola, ¿cómo configuro los correos en mi celular? Gracias", "correo/movil.md"),
        ("CONFIGURACION DEL CORREO EN EL TELEFONO", "correo/movil.md"),
        ("How do I configure email on my phone?", "correo/movil.md"),
        ("Booking meeting rooms", "faq.md"),
        ("¿Cómo escaneo documentos?", "faq.md"),
        ("Quiero activar respuestas automáticas por vacaciones", "vacaciones.HTML"),
        ("Necesito instalar la VPN", "vpn.txt"),
    ],
)
def test_a_question_that_an_article_answers_is_a_clear_match(folder, asked, source):
    best = search(folder, asked, asked)[0]

    assert (best.source, best.score >= CLEAR) == (source, True)


@pytest.mark.parametrize("asked", ["correo", "La VPN se corta con el error 809", "El correo no llega a los clientes"])
def test_sharing_a_word_with_an_article_is_not_a_clear_match(folder, asked):
    assert all(each.score < CLEAR for each in search(folder, asked, asked))


@pytest.mark.parametrize("asked", ["", "Hola, buenos días", "La silla está rota"])
def test_an_unrelated_case_finds_nothing(folder, asked):
    assert search(folder, asked) == ()


def test_a_short_article_is_given_whole_and_without_its_editors_comments(folder):
    text = search(folder, "configurar el correo en el teléfono")[0].text

    assert all(part in text for part in ("contraseña", "Abra Outlook", "# no es un título"))
    assert "pendiente" not in text


def test_one_question_of_a_list_is_given_alone(folder):
    best = search(folder, "scan a document")[0]

    assert best.title == "Questions: How to scan a document"
    assert best.text == "Press Scan on the copier and pick your name."


def test_html_gives_only_what_a_reader_sees(folder):
    best = search(folder, "activar la respuesta automática")[0]

    assert best.title == "Activar la respuesta automática"
    assert best.text == "Entre en Ajustes.\n\nIndique sus fechas de vacaciones."


def test_a_long_article_is_searched_to_its_end_in_bounded_passages(folder):
    (folder / "manual.txt").write_text("Plotter\n\n" + "relleno " * 5000 + "calibrar el cabezal del plotter")

    best = search(folder, "calibrar cabezal plotter")[0]

    assert best.text.endswith("calibrar el cabezal del plotter")
    assert len(best.text) <= PASSAGE_CHARS


@pytest.mark.parametrize("name", ARTICLES)
def test_windows_line_ends_and_a_byte_order_mark_change_nothing(folder, name):
    before = load_articles(folder)

    (folder / name).write_bytes(ARTICLES[name].replace("\n", "\r\n").encode("utf-8-sig"))

    assert load_articles(folder) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [("señal".encode("cp1252"), "UTF-8"), ("vpn".encode("utf-16-le"), "UTF-8"), (b"a" * 2_000_001, "over 2 MB")],
    ids=["cp1252", "utf-16", "huge"],
)
def test_an_unreadable_article_is_named_and_the_worker_starts_with_the_rest(folder, content, cause):
    (folder / "mala.md").write_bytes(content)

    with capture_logs() as logged:
        known = Retriever(Settings(), None)

    assert [(each["file"], cause in each["cause"]) for each in logged] == [("knowledge/mala.md", True)]
    assert known.evidence(arriving("Instalar la VPN")).passages[0].source == "vpn.txt"


def test_only_a_loaded_article_can_be_cited(folder):
    (folder / ".borrador.md").write_text("# Borrador\n\ntexto")
    (folder / "foto.png").write_bytes(b"\x89PNG")
    sources = {article.source for article in load_articles(Path("knowledge"))}

    assert "correo/movil.md" in sources
    assert not sources & {".borrador.md", "foto.png", "../kleefleet.toml", "inventado.md"}


def test_a_running_worker_picks_up_a_new_article_and_outlives_a_bad_one(folder):
    known, case = Retriever(Settings(), None), arriving("reservar plaza de garaje")
    assert not known.evidence(case).passages

    (folder / "garaje.md").write_text("# Reservar plaza de garaje\n\nLlame a recepción.", encoding="utf-8")
    assert known.evidence(case).passages[0].source == "garaje.md"

    (folder / "mala.md").write_bytes(b"\xff")
    (folder / "garaje.md").rename(folder / "plazas.md")
    assert known.evidence(case).passages[0].source == "plazas.md"


def test_other_cases_go_on_while_one_thread_reads_new_articles(folder, monkeypatch):
    known, case, meanwhile = Retriever(Settings(), None), arriving("Instalar la VPN"), []

    def read_slowly(*args):
        meanwhile.append(ThreadPoolExecutor(1).submit(known.evidence, case).result(timeout=30))
        return read_folder(*args)

    monkeypatch.setattr(retrieval, "read_folder", read_slowly)
    (folder / "garaje.md").write_text("# Garaje\n\nLlame a recepción.", encoding="utf-8")

    assert [known.evidence(case)] == meanwhile


def test_a_running_worker_picks_up_what_is_learned_and_keeps_it_through_damage_and_loss(folder):
    redis = FakeRedis(decode_responses=True)
    known = Retriever(Settings(), redis)
    assert known.evidence(NETWORK) == Evidence()

    learned.publish(redis, encode(train(history(60), 0.95)))
    assert known.evidence(NETWORK).group == 2

    learned.publish(redis, b"garbage")
    assert known.evidence(NETWORK).group == 2
    redis.flushall()
    assert known.evidence(NETWORK).group == 2
