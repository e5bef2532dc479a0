"""QGIS's proxy, as the environment variables that pip and rattler read."""

from __future__ import annotations

from urllib.parse import quote, urlsplit

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery


def proxy_variables() -> dict[str, str]:
    """Empty if QGIS uses no proxy, which leaves the system's own variables in force."""
    network = QgsNetworkAccessManager.instance()
    network.setupDefaultProxyAndCache()
    proxy = network.fallbackProxy()
    if network.useSystemProxy():
        query = QNetworkProxyQuery(QUrl("https://example.org"))  # asks about it, never calls it
        proxy = QNetworkProxyFactory.systemProxyForQuery(query)[0]
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    address = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    direct = ",".join(urlsplit(url).hostname or url for url in network.noProxyList() if url)
    values = {"http_proxy": address, "https_proxy": address, "no_proxy": direct}
    return {**values, **{name.upper(): value for name, value in values.items()}}
