"""Made-up closed cases. They exercise the machinery, and say nothing of accuracy on a real desk."""

import random

from learning.history.closed_case import ClosedCase
from shared.case import Case

TOPICS = {
    2: "vpn túnel router cable wifi antena firewall proxy señal latencia",
    3: "monitor teclado batería portátil cargador bisagra ventilador pantalla tóner ratón",
    4: "factura nómina contabilidad asiento proveedor inventario pedido balance albarán presupuesto",
}
COMMON = "tengo problema oficina urgente revisar equipo desde mañana trabajo cliente semana planta error nuevo"


def text(dice, group, length=4):
    return " ".join(dice.sample(TOPICS[group].split(), length) + dice.sample(COMMON.split(), length))


def history(count, *, mislabelled=0.0, seed=0, groups=tuple(TOPICS)):
    dice = random.Random(seed)
    cases = []
    for n in range(count):
        topic = groups[n % len(groups)]
        cases.append(
            ClosedCase(
                id=n,
                number=f"2025-{n:06}",
                subject=text(dice, topic, 2),
                description=text(dice, topic),
                group=dice.choice(groups) if dice.random() < mislabelled else topic,
                outcome=f"Se atendió el caso {n} en el puesto del usuario.",
                created=1000 + 10 * n,
                closed=1005 + 10 * n,
            )
        )
    return cases


def file_history(desk, count, **how):
    """Oldest first, two hours apart."""
    return [
        desk.add_closed(each.subject, each.description, group=each.group, solution=each.outcome, age=7200 * (count - n))
        for n, each in enumerate(history(count, **how))
    ]


def arriving(subject, description=""):
    return Case(id=10**6, number="2026-999999", subject=subject, description=description)


NETWORK = arriving("Señal wifi", "Tengo problema: router, antena, cable. Revisar oficina mañana.")
