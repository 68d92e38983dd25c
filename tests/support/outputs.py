"""Keeps built files up to date, also when several workers want the same one."""
import contextlib
import fcntl
import hashlib
import json
from pathlib import Path


@contextlib.contextmanager
def locked(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def digest(path):
    path = Path(path)
    return hashlib.sha1(path.read_bytes()).hexdigest() if path.exists() else None


def cached(parent, key, make):
    """Returns a folder that `make(folder)` has filled. `make` returns the files that it read,
    and runs again only when one of them, or `key`, has changed."""
    folder = parent / hashlib.sha1(repr(key).encode()).hexdigest()[:16]
    stamp = folder / ".inputs"
    with locked(folder):
        inputs = json.loads(stamp.read_text()) if stamp.exists() else None
        if inputs is None or any(digest(path) != known for path, known in inputs.items()):
            stamp.unlink(missing_ok=True)
            stamp.write_text(json.dumps({str(path): digest(path) for path in make(folder)}))
    return folder
