"""`python -m practice.redis.memory PORT`: a Redis in Python, for the demo where none is installed. It keeps nothing."""

import sys
from socketserver import StreamRequestHandler

from fakeredis import TcpFakeServer


def main(port: int) -> None:
    # With Nagle's algorithm on, each hop of a task waits 40 ms for a delayed acknowledgement.
    StreamRequestHandler.disable_nagle_algorithm = True
    TcpFakeServer.request_queue_size = 256
    TcpFakeServer(("127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    main(int(sys.argv[1]))
