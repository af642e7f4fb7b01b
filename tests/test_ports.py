"""Checks the choice of ports for a stack's services."""

import socket

from paraphe.stack.processes import free_ports

FIRST_PORT_OF_CONNECTIONS = 32_768


def test_free_ports_can_be_opened_and_are_never_given_to_a_connection():
    ports = free_ports(20)
    assert len(set(ports)) == 20 and max(ports) < FIRST_PORT_OF_CONNECTIONS
    for port in ports:
        socket.create_server(("127.0.0.1", port)).close()
