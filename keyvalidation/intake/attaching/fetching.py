"""Fetching a file by its URL, for an import that was told to.

Anyone who used the application may have written a log's URLs. So only public addresses are called,
apart from the hosts that the user names, and each redirect is checked as the first URL was.

No proxy is used. A cell's URL that fails makes a bad row, and a message's is left out. Pages and
`watch` never fetch.
"""

import ipaddress
import socket
import threading
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from keyvalidation.errors import AnswerkeyError
from keyvalidation.media.limits import require_size

if TYPE_CHECKING:
    import httpx

SECONDS = 30  # for one file, redirects included
MOST_REDIRECTS = 3
NOT_FETCHED, PRIVATE_HOST = "url_not_fetched", "private_host"


class Fetcher:
    def __init__(self, private_hosts: Collection[str]) -> None:
        import httpx

        self._private = {each.strip("[] ").lower() for each in private_hosts}
        self._tls = httpx.create_ssl_context()

    def fetch(self, url: str) -> bytes:
        """An error's message is a clause that follows the URL."""
        import httpx

        deadline = time.monotonic() + SECONDS
        try:
            place = httpx.URL(url)
            for _ in range(MOST_REDIRECTS + 1):
                if isinstance(found := self._get(place, deadline), bytes):
                    return found
                place = place.join(found)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            is_late = time.monotonic() >= deadline
            raise _failure(f"it took over {SECONDS} seconds" if is_late else error) from None
        raise _failure(f"it redirects more than {MOST_REDIRECTS} times")

    def _get(self, url: "httpx.URL", deadline: float) -> bytes | str:
        """Return the file, or where it has moved to."""
        import httpx

        # The call goes to the address that was checked, since a name may give another next time.
        checked = url.copy_with(host=self._address(url))
        headers = {"Host": url.netloc.decode(), "Accept-Encoding": "identity"}
        named = {"sni_hostname": url.raw_host.decode()}
        left = max(deadline - time.monotonic(), 0.001)
        with httpx.Client(verify=self._tls, trust_env=False, timeout=left) as client:
            # The time-out is for each read, so it does not stop a server that trickles.
            (timer := threading.Timer(left, client.close)).start()
            try:
                with client.stream("GET", checked, headers=headers, extensions=named) as response:
                    if response.has_redirect_location:
                        return str(response.headers["location"])
                    if response.status_code != httpx.codes.OK:
                        raise _failure(f"the server answered {response.status_code}")
                    data = bytearray()
                    for piece in response.iter_raw():
                        data += piece
                        require_size(len(data))
                    return bytes(data)
            finally:
                timer.cancel()

    def _address(self, url: "httpx.URL") -> str:
        if url.scheme not in ("http", "https"):
            raise _failure("it leads to something other than a web address")
        host = url.raw_host.decode()
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = sorted(
            (ipaddress.ip_address(each[4][0]) for each in found), key=lambda each: each.version
        )
        is_named = self._private & {url.host, url.netloc.decode()}
        if not (is_named or all(map(_is_public, addresses))):
            said = f"leads to {url.host}, which is not a public address."
            raise AnswerkeyError(said, code=PRIVATE_HOST, host=url.host)
        return str(addresses[0])


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):  # which can wrap an address of the other kind
        if inner := address.ipv4_mapped or address.sixtofour:
            return _is_public(inner)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _failure(why: object) -> AnswerkeyError:
    said = f"could not be fetched ({why}). Check it, or save the file beside the table."
    return AnswerkeyError(said, code="bad_attachment")
