"""A stand-in for Docker's name server, on loopback."""

import socket
import struct
import threading
from socketserver import BaseRequestHandler, UDPServer

DOCKER_TTL = 600


class NameServer(UDPServer):
    """Answers any question with the IPv4 addresses in `answers`, or with "no such name"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.answers = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        """The fields are those of RFC 1035, section 4.1."""
        (query, connection), answers = self.request, [*self.server.answers]
        header = struct.pack("!2s5H", query, 0x8180 if answers else 0x8183, 1, len(answers), 0, 0)
        records = b"".join(
            struct.pack("!3HIH4s", 0xC00C, 1, 1, DOCKER_TTL, 4, socket.inet_aton(address))
            for address in answers
        )
        connection.sendto(header + query[12:] + records, self.client_address)
