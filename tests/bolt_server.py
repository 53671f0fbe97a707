"""A real Bolt server on loopback: ArcadeDB, in a process that ends when its input closes."""

import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Server:
    address: str
    login: dict[str, str]
    process: subprocess.Popen

    def new_database(self):
        """Make an empty database, which is far quicker than emptying one, and return its name."""
        name = f"shop{secrets.token_hex(4)}"
        print(name, file=self.process.stdin, flush=True)
        if "ready\n" not in self.process.stdout:
            raise RuntimeError("The Bolt server has stopped: see its server.log.")
        return name


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(folder):
    """Yield a server. Its `login` is the environment that logs in to it."""
    password, (bolt_port, http_port) = secrets.token_hex(12), _free_ports(2)
    log = Path(folder, "server.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, __file__, str(bolt_port), str(http_port)],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            print(password, file=process.stdin, flush=True)
            if "ready\n" not in process.stdout:
                raise RuntimeError(f"The Bolt server did not start:\n{log.read_text()}")
            login = {"NEO4J_USERNAME": "root", "NEO4J_PASSWORD": password}
            yield Server(f"bolt://127.0.0.1:{bolt_port}", login, process)
        finally:
            process.kill()


def _serve(bolt_port, http_port):
    import arcadedb_embedded

    server = arcadedb_embedded.ArcadeDBServer(
        root_path=str(Path.cwd()),
        root_password=input(),
        jvm_kwargs={"heap_size": "2g"},
        config={
            "host": "127.0.0.1",
            "http_port": http_port,
            "bolt_host": "127.0.0.1",
            "bolt_port": bolt_port,
            "server_plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
            "support_autoRegister": False,
            "serverMetrics": False,
        },
    )
    server.start()
    print("\nready", flush=True)
    for name in sys.stdin:
        server.create_database(name.strip())
        print("\nready", flush=True)
    server.stop()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
