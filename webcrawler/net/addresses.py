"""Name lookup, and the guard that keeps a page from steering the crawler into a private network."""

import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from .errors import PrivateAddressError

# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_EMBEDS_IPV4 = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
_LOCAL_NAT64 = ip_network("64:ff9b:1::/48")


def is_private(address: str) -> bool:
    """Return whether an IP address is anything but public unicast."""
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        if ip.is_site_local or ip in _LOCAL_NAT64:
            return True
        if any(ip in network for network in _EMBEDS_IPV4):
            ip = IPv4Address(ip.packed[-4:])
        else:
            ip = ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast


def is_address(hostname: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(hostname))
    return False


def is_loopback(hostname: str) -> bool:
    if is_address(hostname):
        return ip_address(hostname).is_loopback
    return hostname.rstrip(".").rpartition(".")[2] == "localhost"


def look_up(hostname: str) -> list[str]:
    """Return a host's addresses. This can block for long."""
    if is_address(hostname):
        return [hostname]
    # No DNS server gets to say where a name under .localhost is (RFC 6761).
    name = "localhost" if is_loopback(hostname) else hostname
    found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class AddressGuard:
    """Lets a private address through only if a seed resolves to it."""

    def __init__(
        self, seed_hostnames: Iterable[str], allow_private: bool, is_wary: bool = False
    ) -> None:
        self._is_wary = is_wary  # Strangers choose the URLs, so a proxy's names are looked up too.
        self._allow_private = allow_private
        self._unresolved = set(seed_hostnames)
        self._seed_addresses = set(filter(is_address, self._unresolved))
        self._unresolved -= self._seed_addresses
        self._lock = threading.Lock()

    def addresses(self, hostname: str) -> list[str]:
        """Look a host up, and return the addresses that may be connected to."""
        found = look_up(hostname)
        if self._allow_private:
            return found
        self._pin(hostname, found)
        if not any(map(self._allows, found)):
            for seed in self._unresolved.copy():
                with suppress(socket.gaierror, UnicodeError):
                    self._pin(seed, look_up(seed))
        if allowed := list(filter(self._allows, found)):
            return allowed
        raise PrivateAddressError(f"{hostname} is a private address")

    def vet_proxied(self, hostname: str) -> None:
        """A proxy resolves names itself, and its user may not want them looked up here."""
        name = hostname.rstrip(".")
        if is_address(name):
            self.addresses(name)
        elif is_loopback(name) and name not in self._unresolved:
            self.addresses("localhost")
        elif self._is_wary and not self._allow_private:
            with suppress(socket.gaierror):  # Perhaps only the proxy knows the name.
                if any(map(is_private, look_up(name))):
                    raise PrivateAddressError(f"{hostname} is a private address")

    def _pin(self, hostname: str, addresses: list[str]) -> None:
        # Only a seed's first answer counts, so its name can't be rebound to a private address.
        with self._lock:
            if hostname in self._unresolved:
                self._seed_addresses.update(addresses)
                self._unresolved.remove(hostname)

    def _allows(self, address: str) -> bool:
        return address in self._seed_addresses or not is_private(address)
