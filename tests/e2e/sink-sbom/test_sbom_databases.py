"""Each kind of package, in a system or a cache of the test's own."""

import base64
import hashlib
import subprocess
import zipfile

import pytest
from harness import ENV, needs_tool
from reports import live, write

HEADER = "usr/include/demo.h"
SPEC = f"""Name: demo-devel
Version: 1.2
Release: 3
Epoch: 4
Summary: demo
License: MIT
BuildArch: noarch
%description
%install
mkdir -p %buildroot/usr/include; echo text > %buildroot/{HEADER}
%files
/{HEADER}
"""


def run(folder, script):
    subprocess.run(script, shell=True, cwd=folder, env=ENV, check=True, capture_output=True)


def use(folder, *paths, **options):
    """The answer for a file that is made from those."""
    (folder / "project").mkdir(exist_ok=True)
    command = ["sh", "-c", 'sed s/t/T/ "$@" > out', "-", *(folder / path for path in paths)]
    return live(folder / "project", "sbom", "--for", "out", "--", *command, **options)


def inputs(found):
    return [
        (file.get("purl"), file["origin"]) for file in found["files"] if file["role"] == "input"
    ]


def install_deb(folder):
    control = "Package: demo-dev\nVersion: 1:2+3\nArchitecture: all\nSource: demo (2)\n"
    control += "Maintainer: nobody\nDescription: demo\n"
    write(folder, {"deb/DEBIAN/control": control, f"deb/{HEADER}": "text\n"})
    run(folder, "dpkg-deb -b deb; dpkg --force-not-root --root=root --log=/dev/null -i deb.deb")
    purl = "pkg:deb/demo/demo-dev@1:2%2B3?arch=all&distro=demo-7&upstream=demo%402"
    return purl, HEADER, "var/lib/dpkg/info/demo-dev.list"


def install_rpm(folder):
    write(folder, {"demo.spec": SPEC})
    run(folder, 'rpmbuild -bb -D "_topdir $PWD/rpm" -D "__spec_install_post :" demo.spec')
    run(folder, "rpm -i --justdb --nodeps --dbpath $PWD/root/var/lib/rpm rpm/RPMS/*/*.rpm")
    write(folder / "root", {HEADER: "text\n"})
    purl = "pkg:rpm/demo/demo-devel@1.2-3?arch=noarch&distro=demo-7&epoch=4"
    return f"{purl}&upstream=demo-devel-1.2-3.src.rpm", HEADER, "var/lib/rpm/rpmdb.sqlite"


def install_apk(folder):
    """Debian has no apk-tools, so this writes what they would."""
    digest = base64.b64encode(hashlib.sha1(b"text\n").digest()).decode()
    listing = "P:other\nV:1-r0\nF:usr/lib\nR:demo.h\n\nP:demo-dev\nV:1.2-r3\nA:x86_64\no:demo\n"
    listing += f"F:usr\nF:usr/include\nR:demo.h\na:0:0:644\nZ:Q1{digest}\n\n"
    write(folder / "root", {HEADER: "text\n", "lib/apk/db/installed": listing})
    purl = "pkg:apk/demo/demo-dev@1.2-r3?arch=x86_64&distro=demo-7&upstream=demo"
    return purl, HEADER, "lib/apk/db/installed"


def install_wheel(folder):
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"text\n").digest()).decode().rstrip("=")
    info = "Demo_Kit-1.2.dist-info"
    with zipfile.ZipFile(folder / "demo.whl", "w") as wheel:
        wheel.writestr("demo/a,b.h", "text\n")
        wheel.writestr(f"{info}/RECORD", f'"demo/a,b.h",sha256={digest},5\r\n{info}/RECORD,,\r\n')
        wheel.extractall(folder / "root/site-packages")
    return "pkg:pypi/demo-kit@1.2", "site-packages/demo/a,b.h", f"site-packages/{info}/RECORD"


@pytest.mark.parametrize(
    "install",
    [
        pytest.param(install_deb, marks=needs_tool("dpkg")),
        pytest.param(install_rpm, marks=needs_tool("rpmbuild")),
        install_apk,
        install_wheel,
    ],
)
def test_a_file_as_installed_then_modified_then_with_a_damaged_database(tmp_path, install):
    root = tmp_path / "root"
    write(root, {"etc/os-release": 'ID=demo\nVERSION_ID="7"\n', "usr/include/own.h": "own"})
    purl, path, database = install(tmp_path)
    found = use(tmp_path, root / path, root / "usr/include/own.h")
    assert (inputs(found), found["caveats"]) == ([(None, "unowned"), (purl, "package")], [])

    (root / path).write_text("edited")
    assert inputs(use(tmp_path, root / path)) == [(purl, "modified")]

    (root / database).write_bytes(bytes(range(256)) * 40)
    found = use(tmp_path, root / path)
    assert inputs(found) == [(None, "unowned")] and "damaged" in found["caveats"][0]


def test_packages_that_a_path_names(tmp_path):
    files = {
        "cargo/registry/src/index-1/md-5-0.10.5-rc.1/src/lib.rs": "cargo/md-5@0.10.5-rc.1",
        "modules/github.com/!big/toml/v2@v2.1.0/a/b.go": "golang/github.com/Big/toml/v2@v2.1.0",
        "node_modules/a/node_modules/@s/b/lib/c.js": "npm/%40s/real@1.0.0",
        ".m2/repository/org/demo/kit/1.2/kit-1.2.jar": "maven/org.demo/kit@1.2",
        "elsewhere/org/demo/tool/2/tool-2.jar": "maven/org.demo/tool@2",
    }
    write(tmp_path, dict.fromkeys(files, "text"))
    manifest = '\ufeff{"author": {"name": "x"}, "name": "@s/real", "version": "1.0.0"}'
    write(tmp_path, {"node_modules/a/node_modules/@s/b/package.json": manifest})
    write(tmp_path, {"elsewhere/org/demo/tool/2/tool-2.pom": "<groupId>org.demo</groupId>"})
    found = use(tmp_path, *files, env={"GOMODCACHE": tmp_path / "modules"})
    assert inputs(found) == sorted((f"pkg:{purl}", "package") for purl in files.values())
