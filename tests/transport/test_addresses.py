from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenterhook.transport.addresses import is_public

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

#: The first and last address of each range, and its well-known residents.
BLOCKED = """
    0.0.0.0          0.255.255.255
    10.0.0.0         10.255.255.255
    100.64.0.0       100.127.255.255    100.100.100.200
    127.0.0.0        127.255.255.255    127.0.0.1
    169.254.0.0      169.254.255.255    169.254.169.254    169.254.170.2
    172.16.0.0       172.31.255.255
    192.0.0.0        192.0.0.255        192.0.0.9          192.0.0.192
    192.0.2.0        192.0.2.255
    192.88.99.0      192.88.99.255
    192.168.0.0      192.168.255.255
    198.18.0.0       198.19.255.255
    198.51.100.0     198.51.100.255
    203.0.113.0      203.0.113.255
    224.0.0.0        239.255.255.255
    240.0.0.0        255.255.255.255
    ::               ::1                ::10.0.0.1
    ::ffff:10.0.0.1  ::ffff:8.8.8.8     ::ffff:0:a00:1
    64:ff9b::a00:1   64:ff9b:1::1       100::1             1fff:ffff::
    2001::1          2001:1ff:ffff::    2001:db8::1        2002:a00:1::
    3fff::1          3fff:fff:ffff::    4000::             5f00::1
    fc00::1          fd00:ec2::254      fe80::1            fec0::1          ff02::1
"""
#: Mostly the neighbours of those ranges.
PUBLIC = """
    1.0.0.0          9.255.255.255      11.0.0.0           100.63.255.255   100.128.0.0
    126.255.255.255  128.0.0.0          169.253.255.255    169.255.0.0      172.15.255.255
    172.32.0.0       192.0.1.0          192.0.3.0          192.88.100.0     192.167.255.255
    192.169.0.0      198.17.255.255     198.20.0.0         223.255.255.255
    2001:200::1      2001:db9::1        2003::1            2606:4700::1111  3fff:1000::
"""


@pytest.mark.parametrize("address", BLOCKED.split())
def test_a_reserved_address_is_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", PUBLIC.split())
def test_an_ordinary_address_is_public(address):
    assert is_public(ip_address(address))


@seeded
@given(st.ip_addresses())
def test_nothing_that_python_knows_as_special_is_public(address):
    special = not address.is_global or address.is_multicast or address.is_reserved
    assert not (special and is_public(address))


@seeded
@given(st.ip_addresses(v=4))
def test_no_ipv6_wrapping_of_an_ipv4_address_is_public(address):
    wrapped = [f"{prefix}{address}" for prefix in ("::", "::ffff:", "64:ff9b::", "2001::")]
    six_to_four = 0x2002 << 112 | int(address) << 80
    assert not any(is_public(IPv6Address(form)) for form in [*wrapped, six_to_four])
