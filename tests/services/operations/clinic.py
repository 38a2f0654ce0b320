"""A node with an admin port."""

from harness import AdminPort

TOKEN = "0123456789abcdef0123"


class Admin(AdminPort):
    def __init__(self, skyloom, service="clinic", **keys):
        super().__init__(skyloom.free_port())
        self.node = skyloom.start(service, **{"admin": f"127.0.0.1:{self.port}", "database": ":memory:"} | keys)
        self.node.wait_for_port(self.port)

    def ready(self):
        self.node.wait_until(lambda: self.get("/readyz")[0] == 200, "readiness")
        return self
