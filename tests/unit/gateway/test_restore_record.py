import io
from contextlib import closing

from console.words import Words
from gateway.backup.archive import write_backup
from gateway.backup.restore import restore
from gateway.storage.audit.search import search
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from shared.gateway.audit import AuditQuery


def test_the_audit_record_of_a_restore_is_wholly_in_its_readers_language(tmp_path):
    with closing(Database(tmp_path / "old")) as db:
        JournalFolder(db)
    write_backup(tmp_path / "old", saved := io.BytesIO())

    made = restore(io.BytesIO(saved.getvalue()), tmp_path / "new").made

    with closing(Database(tmp_path / "new")) as db:
        (record,) = search(db, AuditQuery())
    assert Words("es").detail(record.action, record.detail) == (
        f"desde una copia del {made}; los registros posteriores no están aquí; operadores suspendidos: 0,"
        " aprobaciones anuladas: 0, contraseñas sin mostrar: 0, ejecuciones en duda: 0"
    )
