"""A worker's CPU time to read a case with the offline engine, with 4, 20 and 200 runbooks for repairs.

The six runbooks of the directory pack are there too. The tickets are made up, from nine patterns.
"""

import itertools
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.fleet.harness import p95
from console.packs.install import add_pack
from judgement.judge import Judge
from shared.case import Case
from shared.project.runbook import Runbook, load_runbooks
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.verdict import Usage

SIZES = (4, 20, 200)
WARM_UP, TICKETS = 20, 200
PARTS = ("el portal", "el servidor", "la aplicación", "el módulo", "la base de datos")
AREAS = (
    *("nóminas", "compras", "facturación", "inventario", "ventas", "calidad", "logística", "contabilidad"),
    *("viajes", "contratos", "proveedores", "tesorería", "almacén", "capacitación", "auditoría", "cobranza"),
    *("mantenimiento", "proyectos", "reclamos", "presupuestos", "aduanas", "turnos", "seguros", "flota"),
    *("laboratorio", "archivo", "comedor", "marketing", "garantías", "licitaciones", "producción", "embarques"),
    *("pedidos", "becas", "impuestos", "activos", "catálogos", "encuestas", "expedientes", "reservas"),
)
SYSTEMS = [f"{part} de {area}" for part, area in itertools.product(PARTS, AREAS)]
SYMPTOMS = ("{} no responde", "{} no carga", "se cayó {}", "{} da un error al entrar", "{} se queda colgado")
BODIES = (
    "{system} no responde.",
    "Desde las {n}:15 {system} se queda cargando y luego marca error. Ya probé en otro navegador y pasa lo mismo.",
    "No puedo entrar, {system} da error 50{n}. A mis compañeros les pasa igual y hoy tenemos cierre de mes.",
    "Ayer se cayó {system}, pero ya funciona. Solo quería avisar por si tienen que revisar algo.",
    "¿Hay un manual para {system}? Empiezo a usarlo en {n} días y nadie me lo ha explicado.",
    "Solicito acceso de lectura a la carpeta de {area} para {name}, que se incorpora a mi equipo.",
    "Por favor den de baja a {name}, su último día fue el {n} de este mes.",
    "El monitor del puesto {n} parpadea y a veces se apaga. Cambié el cable y sigue igual. ¿Pueden pasar a verlo?",
    "Les escribo porque llevamos {n} días con problemas en {area}. Primero los informes salían vacíos, después dejaron"
    " de llegar los correos de aviso, y esta mañana {system} no carga. Hablé con {name} y me dijo que abriera un caso."
    " Adjunto la captura. Necesitamos entregar el reporte el viernes, así que agradecería que lo vean pronto.",
)
GREETINGS = ("", "Hola,\n", "Buenos días, equipo:\n\n")
SIGNATURES = ("", "\nGracias", "\n\nSaludos cordiales,\n{name}\nAnalista de {area}\nTel. 555 01{n}0, ext. 2{n}")
NAMES = [
    f"{given} {surname}"
    for given in ("Irene", "Mateo", "Noelia", "Saúl", "Teresa")
    for surname in ("Bravo", "Duarte", "Escobar", "Lozano", "Quintero")
]


def runbook(n: int) -> Runbook:
    call = {"args": {"name": f"service-{n}"}}
    return Runbook.model_validate(
        {
            "name": f"service-{n}",
            "title": f"Reiniciar {SYSTEMS[n]}",
            "cause": f"Se detuvo {SYSTEMS[n]}.",
            "symptoms": [each.format(SYSTEMS[n]) for each in SYMPTOMS],
            "probe": {"tool": "status", "faulty": "^down", "healthy": "^up", **call},
            "fix": [{"tool": "restart", **call}],
        }
    )


def ticket(n: int, dice: Random, systems: list[str]) -> Case:
    facts = {"system": dice.choice(systems), "area": dice.choice(AREAS), "name": dice.choice(NAMES)}
    text = dice.choice(GREETINGS) + BODIES[n % len(BODIES)] + dice.choice(SIGNATURES)
    description = text.format(n=dice.randint(2, 9), **facts)
    return Case(id=n, number=f"2026-{n:06d}", subject=f"Ayuda con {facts['area']} ({n})", description=description)


def measure(size: int, requests: dict[str, Runbook]) -> None:
    settings, dice = Settings(model={"provider": "offline"}), Random(size)
    runbooks = requests | {each.name: each for each in map(runbook, range(size))}
    began = time.process_time()
    judge = Judge(settings, None, runbooks, None, Alerts(settings))
    for n in range(WARM_UP):
        judge.judge(ticket(TICKETS + n, dice, SYSTEMS[:size]), Usage())
    start_up = time.process_time() - began
    times, verdicts = [], Counter()
    for case in [ticket(n, dice, SYSTEMS[:size]) for n in range(TICKETS)]:
        began = time.process_time()
        verdicts[judge.judge(case, Usage())[0].kind] += 1
        times.append((time.process_time() - began) * 1000)
    print(
        f"{size:>3} runbooks: median {statistics.median(times):.1f} ms, p95 {p95(times):.1f} ms,",
        f"after {start_up:.1f} s to start. Verdicts: {dict(verdicts.most_common())}",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        add_pack("directory", Path(folder))
        pack = load_runbooks(Path(folder, "runbooks"))
    for count in SIZES:
        measure(count, pack)
