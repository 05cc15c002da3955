"""A TCP proxy on loopback in front of the test's own database, which fails on request."""

import re
import socket
import threading
from contextlib import suppress


class Proxy:
    """`rule` is given the SQL of each statement, and returns what to do with it.

    - None forwards it.
    - "half" forwards only the first part, and keeps the server's side open for ever.
    - "unanswered" forwards it, and closes the connection when the answer comes.
    - A function is called when the answer comes, and the connection is then closed.
    """

    def __init__(self, database):
        self.database = database
        self.rule = lambda sql: None
        self.drops_answers = False
        self.drops_requests = False
        self.sockets = [socket.create_server(("127.0.0.1", 0))]
        port = self.sockets[0].getsockname()[1]
        self.url = (
            f"postgresql://recount:{database.password}@127.0.0.1:{port}/postgres?sslmode=disable"
        )
        threading.Thread(target=self.accept, daemon=True).start()

    def once(self, text, action, skip=0):
        """Applies the action to one statement that matches. Returns an event that is set then."""
        done = threading.Event()
        counter = iter(range(10**9))

        def rule(sql):
            if re.search(text, sql) and next(counter) == skip:
                done.set()
                return action
            return None

        self.rule = rule
        return done

    def close(self):
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.sockets[0].accept()
                server = socket.create_connection(("127.0.0.1", self.database.primary.port))
                self.sockets += [client, server]
                on_answer = []
                for forward in (self.forward_requests, self.forward_answers):
                    threading.Thread(
                        target=forward, args=(client, server, on_answer), daemon=True
                    ).start()

    def forward_requests(self, client, server, on_answer):
        statements = {}
        with suppress(OSError):
            while data := client.recv(1 << 20):
                if parse := re.match(rb"P....(recount_\d+)\0(.*?)\0", data, re.DOTALL):
                    statements[parse[1]] = parse[2].decode()
                bind = re.match(rb"B....\0(recount_\d+)\0", data, re.DOTALL)
                action = self.rule(statements[bind[1]]) if bind else None
                if action == "half":
                    # Without the closing Sync message, the statement runs and keeps its locks.
                    server.sendall(data[:-5])
                    return
                if action:
                    on_answer.append(action)
                if not self.drops_requests:
                    server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def forward_answers(self, client, server, on_answer):
        with suppress(OSError):
            while data := server.recv(1 << 20):
                if on_answer:
                    if callable(on_answer[0]):
                        on_answer[0]()
                    break
                if not self.drops_answers:
                    client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)
