"""Four small services that really break. No status here is a flag: each one tries the service and says what it saw."""

import queue
import sqlite3
import threading
import time
from collections import deque
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

from practice.api.faults import RawResponse
from practice.server import PracticeServer


class Service:
    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=8)

    def log(self, line: str) -> None:
        self.lines.append(f"{time.strftime('%H:%M:%S')} {line}")

    def status(self, target: str) -> str:
        raise NotImplementedError

    def repair(self, target: str) -> str:
        raise NotImplementedError

    def close(self) -> None:
        """Give back what the service holds."""


class Spooler(threading.Thread):
    """Prints each page, by setting its event, until it is given None, its paper jams or its `seconds` are over."""

    def __init__(self, *, jammed: bool, seconds: float | None = None) -> None:
        super().__init__(daemon=True)
        self.pages: queue.SimpleQueue[threading.Event | None] = queue.SimpleQueue()
        self.jammed = jammed
        self.start()
        if seconds is not None:
            crash = threading.Timer(seconds, self.pages.put, (None,))
            crash.daemon = True
            crash.start()

    def run(self) -> None:
        while not self.jammed and (page := self.pages.get()):
            page.set()

    def prints(self) -> bool:
        page = threading.Event()
        self.pages.put(page)
        while self.is_alive() and not page.wait(0.01):
            pass
        return page.is_set()

    def stop(self) -> None:
        self.pages.put(None)
        self.join()


class Printers(Service):
    def __init__(self) -> None:
        super().__init__()
        self._spoolers: dict[str, Spooler] = {}
        self._jammed: set[str] = set()
        self._lifetimes: dict[str, float] = {}
        self._flapping: set[str] = set()
        self._restarted: set[str] = set()

    def install(self, name: str) -> None:
        if name in self._spoolers:
            self._spoolers[name].stop()
        self._spoolers[name] = Spooler(jammed=name in self._jammed, seconds=self._lifetimes.get(name))

    def stop(self, name: str) -> None:
        self.install(name)
        self._spoolers[name].stop()
        self.log(f"{name}: la cola terminó de forma inesperada")

    def jam(self, name: str) -> None:
        """No restart cures this."""
        self._jammed.add(name)
        self.install(name)
        self.log(f"{name}: atasco de papel en la bandeja 2")

    def relapse(self, name: str, seconds: float) -> None:
        """From now on its queue dies this long after each restart."""
        self._lifetimes[name] = seconds

    def flap(self, name: str) -> None:
        """From its next restart on, its queue dies after each page and comes back after each failure."""
        self._flapping.add(name)

    def status(self, target: str) -> str:
        if target not in self._spoolers:
            return f"desconocida: el servidor no tiene la impresora {target}"
        printed = self._spoolers[target].prints()
        if target in self._flapping and target in self._restarted:
            (self.stop if printed else self.install)(target)
        if printed:
            return f"activa: {target} imprimió la página de prueba"
        return f"detenida: {target} no imprimió la página de prueba"

    def repair(self, target: str) -> str:
        if target not in self._spoolers:
            return self.status(target)
        self.install(target)
        self._restarted.add(target)
        return f"cola de {target} reiniciada"

    def close(self) -> None:
        for spooler in self._spoolers.values():
            spooler.stop()


class Intranet(Service):
    """A web server on a port of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._server = self._serve()

    def _serve(self) -> PracticeServer:
        return PracticeServer(lambda *request: RawResponse(200, b"<h1>Intranet</h1>", {"Content-Type": "text/html"}))

    def stop(self) -> None:
        self.close()
        self.log("el servidor web terminó: memoria agotada")

    def status(self, target: str) -> str:
        connection = HTTPConnection("127.0.0.1", self._server.server_port, timeout=5)
        try:
            connection.request("GET", "/")
            if b"Intranet" in connection.getresponse().read():
                return "activa: la portada responde HTTP 200"
        except OSError:
            pass
        finally:
            connection.close()
        return "caída: la portada no responde"

    def repair(self, target: str) -> str:
        self.close()
        self._server = self._serve()
        return "servidor web reiniciado"

    def close(self) -> None:
        if not self._server.stopped:
            self._server.stop()


class Disk(Service):
    """A shared folder with a quota."""

    QUOTA = 100_000

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "presupuesto.csv").write_bytes(b"0" * 31_000)

    def fill(self) -> None:
        for n in range(17):
            (self.folder / f"exportacion-{n}.tmp").write_bytes(b"0" * 4_000)
        self.log("escritura rechazada: cuota agotada")

    def status(self, target: str) -> str:
        used = 0
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):
                used += file.stat().st_size
        share = used * 100 // self.QUOTA
        return f"{'llena' if share >= 95 else 'con espacio'}: {share} % de la cuota en uso"

    def repair(self, target: str) -> str:
        files = list(self.folder.glob("*.tmp"))
        for file in files:
            file.unlink()
        return f"{len(files)} archivos temporales borrados"


class Accounts(Service):
    """A directory that locks an account after five failed logins."""

    ATTEMPTS = 5

    def __init__(self) -> None:
        super().__init__()
        self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._db.execute("CREATE TABLE failures (account TEXT)")

    def lock(self, account: str) -> None:
        self._db.executemany("INSERT INTO failures VALUES (?)", [(account,)] * self.ATTEMPTS)
        self.log(f"una cuenta se bloqueó tras {self.ATTEMPTS} intentos fallidos")

    def status(self, target: str) -> str:
        (failures,) = self._db.execute("SELECT count(*) FROM failures WHERE account = ?", (target,)).fetchone()
        return f"{'bloqueada' if failures >= self.ATTEMPTS else 'habilitada'}: {failures} intentos fallidos"

    def repair(self, target: str) -> str:
        self._db.execute("DELETE FROM failures WHERE account = ?", (target,))
        return "cuenta desbloqueada"

    def close(self) -> None:
        self._db.close()
