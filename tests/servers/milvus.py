"""Milvus Lite as a server of its own, which a test may stop and start again."""

import socket
import subprocess
import sys
import time


class MilvusServer:
    def __init__(self, folder) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._folder, self.url = folder, f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        options = ["--data-dir", self._folder, "--host", "127.0.0.1", "--port", str(self._port)]
        self._process = subprocess.Popen([sys.executable, "-m", "milvus_lite", "server", *options])
        while self._process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", self._port)) == 0:
                    break
            time.sleep(0.1)
        return self

    def __exit__(self, *_) -> None:
        self._process.kill()
        self._process.wait()
