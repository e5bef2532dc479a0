"""Solve and install a conda-forge environment with py-rattler.

A script, run in a process of its own: `installer.py TOOLS REQUEST`. TOOLS is the folder that holds
py-rattler. REQUEST is JSON with `specs` and `cache`, perhaps another `platform`, and the `prefix`
to install into or a folder to `download` into. With neither, it is only solved.
"""

from __future__ import annotations

import asyncio
import json
import os
import site
import sys
import threading
from pathlib import Path
from typing import Any

# The oldest systems that the engine is solved for, when it is not this one.
_SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "osx": {"__unix": "0", "__osx": "12.0"},
    "win": {"__win": "10.0"},
}


def _say(**message: object) -> None:
    os.write(1, f"{json.dumps(message)}\n".encode())


def _reporter(sizes: dict[str, int]) -> Any:
    from rattler.install import InstallerReporter

    class Progress(InstallerReporter):
        def __init__(self) -> None:
            self.sizes: dict[int, int] = {}
            self.done = 0

        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            self.sizes[operation] = sizes.get(package_name, 0)
            return operation

        def on_populate_cache_complete(self, cache_entry: int) -> None:
            self.done += self.sizes[cache_entry]
            _say(progress=0.95 * self.done / sum(sizes.values()))

    return Progress()


async def _download(records: list[Any], folder: Path, client: Any) -> None:
    from rattler.package_streaming import download_to_path

    for done, record in enumerate(records, 1):
        (folder / record.subdir).mkdir(exist_ok=True)
        await download_to_path(client, record.url, folder / record.subdir / record.file_name)
        _say(progress=0.95 * done / len(records))
    # The packages' own lists of dependencies lack the channel's later corrections.
    for subdir in {"noarch", *(record.subdir for record in records)}:
        index: dict[str, Any] = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for record in (record for record in records if record.subdir == subdir):
            entry = json.loads(record.to_json())
            kind = "packages.conda" if record.file_name.endswith(".conda") else "packages"
            index[kind][record.file_name] = {
                key: value for key, value in entry.items() if key not in ("url", "channel", "fn")
            }
        (folder / subdir).mkdir(exist_ok=True)
        (folder / subdir / "repodata.json").write_text(json.dumps(index), encoding="utf-8")


async def _build(request: dict[str, Any]) -> dict[str, str]:
    import rattler

    cache = Path(request["cache"])
    platform = request.get("platform")
    system = (
        [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
            for name, version in _SYSTEMS[platform.split("-")[0]].items()
        ]
        if platform
        else rattler.VirtualPackage.detect()
    )
    client = rattler.Client.default_client()
    records = await rattler.solve(
        [request["channel"]],
        request["specs"],
        gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
        platforms=[platform, "noarch"] if platform else None,
        virtual_packages=system,
    )
    if "download" in request:
        await _download(records, Path(request["download"]), client)
    elif "prefix" in request:
        sizes = {record.name.normalized: record.size or 1 for record in records}
        _say(info=f"Installing {len(sizes)} packages ({sum(sizes.values()) / 1e6:.0f} MB).")
        await rattler.install(
            records,
            request["prefix"],
            cache / "packages",
            platform=rattler.Platform(platform) if platform else None,
            client=client,
            reporter=_reporter(sizes),
        )
    return {record.name.normalized: str(record.version) for record in records}


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def main() -> None:
    site.addsitedir(sys.argv[1])
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_with_parent, args=(pipe,), daemon=True).start()
    try:
        _say(results=asyncio.run(_build(json.loads(sys.argv[2]))))
    except Exception as error:  # noqa: BLE001  # rattler's errors share no base class
        _say(error=" ".join(str(error).split())[:600])


if __name__ == "__main__":
    main()
