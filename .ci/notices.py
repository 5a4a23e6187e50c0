"""Prints the licence notices of the crates that the binary links, on the host and in its plugins."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Package = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
GUEST = "wasm32-wasip2"
NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "=" * 100


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def linked(workspace: str, target: str, programs: str) -> Iterator[Package]:
    """What the crates in the folder `programs` link. Macros, build scripts and tests leave no code of theirs."""
    flags = ["--locked", "--format-version=1", f"--filter-platform={target}", f"--manifest-path={workspace}/Cargo.toml"]
    metadata = json.loads(output("cargo", "metadata", *flags))
    packages = {package["id"]: package for package in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    pending = [key for key in packages if Path(packages[key]["manifest_path"]).is_relative_to(ROOT / programs)]
    while pending:
        package = packages.pop(pending.pop(), None)
        if package is None or any("proc-macro" in built["kind"] for built in package["targets"]):
            continue
        pending += [edge["pkg"] for edge in edges[package["id"]] if any(not use["kind"] for use in edge["dep_kinds"])]
        if package["source"]:
            yield package


def notices(package: Package) -> list[str]:
    """Those in subfolders are of the code and data that the crate bundles."""
    files = sorted(Path(package["manifest_path"]).parent.rglob("*"))
    named = [file for file in files if file.is_file() and NOTICE.match(file.name) and file.suffix != ".rs"]
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in named]


def main() -> None:
    host = output("rustc", "--print", "host-tuple").strip()
    found = [
        *linked(".", host, "runtime"),
        *linked(".", GUEST, "components"),
        *linked("components/script", GUEST, "components"),
    ]
    print("Tenon is built from these crates. Their notices follow the list.")
    print("A crate that ships none is under the standard text of its licence.\n")
    holders = defaultdict(set)
    for name, package in sorted({f"{it['name']} {it['version']}": it for it in found}.items()):
        print(f"{name}: {package['license']}")
        for credit in filter(None, [*package["authors"], package["repository"]]):
            print(f"    {credit}")
        for text in notices(package):
            holders[text].add(name)
    for text, names in holders.items():
        print(f"\n{RULE}\n{', '.join(sorted(names))}\n{RULE}\n\n{text}")


if __name__ == "__main__":
    main()
