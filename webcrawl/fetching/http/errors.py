"""Turn aiohttp's errors into Scrapy's, each with a reason that says what to do."""

import errno
import socket
import ssl

import aiohttp
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)

from webcrawl.fetching.http.connections import SocksError
from webcrawl.web.reasons import Cause, Reason

CUT_SHORT = Reason(Cause.NETWORK, "the body is cut short", retry=True)
UNKNOWN_HOST = Reason(Cause.NETWORK, "the host name is unknown", retry=True)

_ISSUER_NOT_FOUND = (2, 20, 21)  # OpenSSL's codes
_SELF_SIGNED = (18, 19)
# What different versions of OpenSSL call a reply that is not TLS, such as "HTTP/1.1 400".
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL", "PACKET_LENGTH_TOO_LONG")


def explained(error: Exception, timeout: float) -> Exception:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            return DownloadFailedError(Reason(Cause.NETWORK, _unverified(error.certificate_error)))
        case aiohttp.ClientSSLError() if getattr(error.os_error, "reason", "") in _NOT_TLS:
            return DownloadFailedError(Reason(Cause.NETWORK, "the server does not speak https", found_no_tls=True))
        case aiohttp.ClientSSLError():
            words = "no secure connection could be agreed (insecure=yes also accepts old versions and ciphers)"
            return DownloadFailedError(Reason(Cause.NETWORK, words))
        case aiohttp.ClientProxyConnectionError():
            return _no_connection("the proxy cannot be reached")
        case aiohttp.ClientHttpProxyError(status=407):
            return _no_connection("the proxy wants a name and password, or other ones (HTTP 407)")
        case aiohttp.ClientHttpProxyError():
            return _no_connection(f"the proxy makes no connection (HTTP {error.status})", found_no_tls=True)
        case SocksError():
            return _no_connection(f"the proxy makes no connection ({error})", found_no_tls=True)
        case aiohttp.ClientConnectorError(os_error=socket.gaierror(errno=socket.EAI_NONAME)):
            return CannotResolveHostError(UNKNOWN_HOST)
        case aiohttp.ClientConnectorDNSError():
            return CannotResolveHostError(Reason(Cause.NO_CONNECTION, "the host name cannot be looked up", retry=True))
        case aiohttp.ClientConnectorError(os_error=ConnectionResetError() | ssl.SSLError()):
            words = "the connection was closed before it was secure"
            return DownloadFailedError(Reason(Cause.NETWORK, words, retry=True, found_no_tls=True))
        case aiohttp.ClientConnectorError():
            words = "connection refused" if error.errno == errno.ECONNREFUSED else "cannot connect"
            return _no_connection(words, found_no_tls=True)
        case aiohttp.ConnectionTimeoutError():
            words = f"no connection within {timeout:g} s (timeout)"
            return DownloadTimeoutError(Reason(Cause.NO_CONNECTION, words, retry=True, found_no_tls=True))
        case aiohttp.SocketTimeoutError():
            return too_slow(f"nothing received for {timeout:g} s (timeout)")
        case aiohttp.ClientPayloadError():
            return ResponseDataLossError(CUT_SHORT)
        case aiohttp.ClientResponseError():
            return _failed(f"the answer is not valid HTTP: {error.message[:60]!a}".replace("'", ""))
        case ValueError():
            return DownloadFailedError(Reason(Cause.NETWORK, "the URL or a header cannot be sent"))
    return _failed("the connection was lost")


def too_slow(words: str = "the server sends too slowly") -> DownloadTimeoutError:
    return DownloadTimeoutError(Reason(Cause.NETWORK, words, retry=True))


def _failed(words: str) -> DownloadFailedError:
    return DownloadFailedError(Reason(Cause.NETWORK, words, retry=True))


def _no_connection(words: str, *, found_no_tls: bool = False) -> DownloadConnectionRefusedError:
    return DownloadConnectionRefusedError(Reason(Cause.NO_CONNECTION, words, retry=True, found_no_tls=found_no_tls))


def _unverified(error: Exception) -> str:
    code, cause = getattr(error, "verify_code", None), getattr(error, "verify_message", "not trusted")
    if code in _ISSUER_NOT_FOUND:
        cause = "the server leaves out an intermediate certificate, or its authority is unknown here"
    remedy = "ca_file adds the issuer; " if code in (*_ISSUER_NOT_FOUND, *_SELF_SIGNED) else ""
    return f"the certificate cannot be verified: {cause} ({remedy}insecure=yes accepts it)"
