"""Finding people and groups by words, on a real slapd with a large made-up company.

The names are random, so this measures time and says nothing of accuracy on a real directory.
"""

import argparse
import random
import resource
import statistics
import tempfile
import time
from base64 import b64encode
from collections import Counter
from pathlib import Path

from gateway.directory.connector import Directory
from shared.text.normalize import unaccented
from tests.integration.servers.base import GROUPS, PEOPLE, run
from tests.integration.servers.slapd import Slapd

SYLLABLES = ["ba", "ce", "dí", "fo", "gu", "la", "mé", "ni", "ño", "pa", "ró", "sa", "te", "vi", "zu"]
LONG_AGO = "20200101000000.000000Z#000000#000#000000"


def made_up_words(rng: random.Random, count: int, syllables: int) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(rng.choices(SYLLABLES, k=syllables)).capitalize()] = None
    return list(words)


def entry(**attributes: str) -> str:
    lines = (f"{name}:: {b64encode(value.encode()).decode()}\n" for name, value in attributes.items())
    return "".join(lines) + f"entryCSN: {LONG_AGO}\n\n"


def load(server: Slapd, people: list[tuple[str, str]], folders: list[str]) -> None:
    with (path := server.folder / "company.ldif").open("w") as ldif:
        for number, (given, surname) in enumerate(people):
            names = {"cn": f"{given} {surname}", "givenName": given, "sn": surname, "mail": f"u{number}@acme.test"}
            ldif.write(entry(dn=f"uid=u{number},{PEOPLE}", objectClass="inetOrgPerson", uid=f"u{number}", **names))
        for number, folder in enumerate(folders):
            for suffix, level in (("RO", "solo lectura"), ("RW", "lectura y escritura")):
                name, description = f"FS-{folder}-{suffix}", f"Carpeta J:\\{folder}, {level}"
                facts = {"cn": name, "description": description, "member": f"uid=u{number},{PEOPLE}"}
                ldif.write(entry(dn=f"cn={name},{GROUPS}", objectClass="groupOfNames", **facts))
    run("slapadd", "-q", "-f", server.config, "-l", path)


def measure(title: str, ask, questions) -> None:
    times, answers, cpu_before = [], Counter(), time.process_time()
    for question in questions:
        began = time.perf_counter()
        answers[type(ask(question)).__name__] += 1
        times.append((time.perf_counter() - began) * 1000)
    p95 = statistics.quantiles(times, n=20)[-1] if len(times) > 1 else times[0]
    cpu = (time.process_time() - cpu_before) * 1000 / len(times)
    figures = f"median {statistics.median(times):8.1f} ms   p95 {p95:8.1f} ms   CPU {cpu:8.1f} ms"
    print(f"{title:32} {figures}   {dict(answers)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--groups", type=int, default=20_000)
    options, rng = parser.parse_args(), random.Random(1)
    given_names, surnames = made_up_words(rng, 200, 2), made_up_words(rng, 2000, 3)
    people = [(rng.choice(given_names), " ".join(rng.sample(surnames, 2))) for _ in range(options.people)]
    folders = made_up_words(rng, options.groups // 2, 4)
    with tempfile.TemporaryDirectory() as folder:
        server = Slapd(Path(folder))
        server.start()
        try:
            server.fill()
            server.stop()
            load(server, people, folders)
            server.start()
            print(f"{options.people:,} people and {options.groups:,} groups, over TLS on loopback")
            ask_all(Directory(server.settings()), rng, people, folders)
        finally:
            if server.process.poll() is None:
                server.stop()


def ask_all(directory: Directory, rng: random.Random, people: list[tuple[str, str]], folders: list[str]) -> None:
    numbers = rng.choices(range(len(people)), k=200)
    names = [unaccented(" ".join(people[number])) for number in numbers]
    asked = [f"la carpeta de {unaccented(folder)}" for folder in rng.choices(folders, k=200)]
    measure("first name (reads all people)", directory.find_person, names[:1])
    measure("first folder (reads all groups)", directory.find_group, asked[:1])
    measure("address", directory.find_person, [f"u{number}@acme.test" for number in numbers])
    measure("full name, no accents", directory.find_person, names)
    measure("given name alone", directory.find_person, [name.split()[0] for name in names])
    measure("misspelt name", directory.find_person, [f"{name}x" for name in names])
    measure("folder and level", lambda words: directory.find_group(words, "write"), asked)
    measure("guards of an account", directory.may_touch, [directory.person(f"uid=u{n},{PEOPLE}") for n in numbers])
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
