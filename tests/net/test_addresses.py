import pytest

from webcrawler.net import addresses
from webcrawler.net.addresses import AddressGuard, is_private
from webcrawler.net.errors import PrivateAddressError

PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
    224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
    64:ff9b::7f00:1 2002:c0a8:101:: ::127.0.0.1"""
PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808"


def test_classification():
    assert list(filter(is_private, PRIVATE.split() + PUBLIC.split())) == PRIVATE.split()


def test_only_a_seeds_first_answer_is_trusted(monkeypatch):
    names = {"seed.test": ["8.8.8.8"], "home.test": ["10.0.0.1"]}
    monkeypatch.setattr(addresses, "look_up", lambda name: names[name])
    guard = AddressGuard(list(names), allow_private=False)
    names |= {"alias.test": ["10.0.0.1"], "mixed.test": ["10.0.0.2", "8.8.4.4"]}
    assert guard.addresses("alias.test") == ["10.0.0.1"]
    assert guard.addresses("mixed.test") == ["8.8.4.4"]
    names["seed.test"] = ["10.0.0.2"]
    with pytest.raises(PrivateAddressError):
        guard.addresses("seed.test")
