"""The real projects of the trial: where each comes from, and how it is built."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

Fetch = Callable[[Path], Path]


@dataclass(frozen=True)
class Project:
    """The commands are shell lines, run in the top folder of a copy."""

    name: str
    fetch: Fetch  # downloads into an empty folder, and returns the top of the sources
    build: str
    sources: str  # a glob for the sources in which faults may be planted
    prepare: str = ":"
    language: str = "c"
    build_file: str = ""  # where a rule can be added that runs beside the default goal
    default_goal: str = "all"
    env: dict[str, str] = field(default_factory=dict)
    is_incremental: bool = True  # a second build makes only what is out of date
    has_graph: bool = True  # make or ninja runs the compiler


def shell(line: str, folder: Path) -> str:
    """Downloads use the caller's environment, which knows the way to the registries."""
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{line}: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout


def only_folder(folder: Path) -> Path:
    (top,) = (path for path in folder.iterdir() if path.is_dir())
    return top


def unpacked(line: str) -> Fetch:
    def fetch(folder: Path) -> Path:
        shell(line, folder)
        return only_folder(folder)

    return fetch


def debian(package: str) -> Fetch:
    """From this machine's mirrors, with lists of sources that are the trial's own."""
    lists = "--format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian'"
    apt = (
        "apt-get -qq -o Dir::Etc::SourceList=$apt/sources.list -o Dir::Etc::SourceParts=- "
        "-o Dir::State::Lists=$apt/lists -o Dir::Cache=$apt -o APT::Sandbox::User=$(id -un)"
    )
    return unpacked(
        f"apt=$PWD/../../apt && mkdir -p $apt/lists/partial && apt-get indextargets {lists} | "
        f"sort -u > $apt/sources.list && {apt} update && {apt} source {package}"
    )


def crate(name: str, version: str) -> Fetch:
    def fetch(folder: Path) -> Path:
        shell(f"cargo init -q --vcs none --name user && cargo add -q {name}@={version}", folder)
        shell(
            "printf '[workspace]\\nexclude = [\"vendor\"]' >> Cargo.toml && cargo vendor -q", folder
        )
        top = folder / "vendor" / name
        # With this file, rustup would download into the user's toolchain, even under --offline.
        (top / "rust-toolchain.toml").unlink(missing_ok=True)
        shell("printf '\\n[workspace]\\n' >> Cargo.toml && cargo fetch -q", top)
        return top

    return fetch


def go_module(module: str) -> Fetch:
    def fetch(folder: Path) -> Path:
        cached = json.loads(shell(f"go mod download -json {module}", folder))["Dir"]
        shutil.copytree(cached, folder / "module")
        shell("chmod -R u+w module", folder)
        return folder / "module"

    return fetch


def maven(group: str, artifact: str, version: str) -> Fetch:
    copy = f"mvn -q dependency:copy -DoutputDirectory=. -Dartifact={group}:{artifact}:{version}"
    return unpacked(
        f"{copy}:pom && {copy}:jar:sources && mkdir -p top/src/main/java && cd top && "
        "mv ../*.pom pom.xml && (cd src/main/java && jar xf ../../../../*.jar) && "
        "mvn -q compile && rm -r target"
    )


def users(variable: str, otherwise: str) -> dict[str, str]:
    """The builds have a home folder of their own, so a toolchain is told where the real one is."""
    return {variable: os.environ.get(variable, str(Path.home() / otherwise))}


AUTOTOOLS = "autoreconf -fi && ./configure CFLAGS=-O0"
RUST = users("CARGO_HOME", ".cargo") | users("RUSTUP_HOME", ".rustup")
GO = users("GOCACHE", ".cache/go-build") | {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
NODE_PREFIX = str(Path(shutil.which("node") or "/usr/bin/node").resolve().parents[1])
APPLETS = "CAT CP ECHO LS MKDIR MV RM SORT WC"


def autotools(name: str, sources: str) -> Project:
    return Project(name, debian(name), "make -j2", sources, AUTOTOOLS, build_file="Makefile")


def cmake_make(name: str, sources: str, options: str = "") -> Project:
    return Project(name, debian(name), "make -j2 -C out", sources, f"cmake -B out {options}")


def ninja(name: str, sources: str, prepare: str) -> Project:
    return Project(
        name, debian(name), "ninja -j2 -C out", sources, prepare, build_file="out/build.ninja"
    )


def cargo(name: str, version: str, sources: str) -> Project:
    build = "cargo build -j2 --offline"
    return Project(
        name, crate(name, version), build, sources, language="rust", env=RUST, has_graph=False
    )


TUNED = [
    autotools("libyaml", "src/*.c"),
    Project("bzip2", debian("bzip2"), "make -j2 CFLAGS=-O0 bzip2 bzip2recover", "*.c"),
    Project(
        "busybox",
        debian("busybox"),
        "make -j2",
        "coreutils/*.c",
        f"make allnoconfig && for a in {APPLETS}; do "
        'sed -i "s/^# CONFIG_$a is not set/CONFIG_$a=y/" .config; done && '
        "sed -i 's/^CONFIG_EXTRA_CFLAGS=.*/CONFIG_EXTRA_CFLAGS=\"-w\"/' .config && "
        "yes '' | make oldconfig",
        env={"KCONFIG_NOTIMESTAMP": "1"},
    ),
    cmake_make(
        "cjson",
        "*.c",
        "-DENABLE_CJSON_TEST=off -DENABLE_CJSON_UTILS=on "
        "-DENABLE_CUSTOM_COMPILER_FLAGS=off -DBUILD_SHARED_AND_STATIC_LIBS=on",
    ),
    ninja("jansson", "src/*.c", "cmake -B out -GNinja -DJANSSON_BUILD_DOCS=off"),
    ninja("pkgconf", "libpkgconf/*.c", "CC='ccache cc' meson setup out -Dtests=false"),
    Project(
        "hello",
        debian("hello"),
        "dpkg-buildpackage -b -d -nc -us -uc -j2",
        "src/*.c",
        env={"DEB_BUILD_OPTIONS": "nocheck noopt nodoc"},
        is_incremental=False,
    ),
    cargo("semver", "1.0.20", "src/*.rs"),
    Project(
        "toml",
        go_module("github.com/BurntSushi/toml@v1.3.2"),
        "go build -p 2 -o tomlv ./cmd/tomlv",
        "[dlmp]*[!t].go",
        language="go",
        env=GO,
        has_graph=False,
    ),
    Project(
        "bufferutil",
        unpacked(
            "npm pack -s bufferutil@4.0.8 && tar xf *.tgz && cd package && rm -r prebuilds && "
            "npm install -s --omit=dev --ignore-scripts"
        ),
        "rm -rf build; npm run --offline install",
        "src/*.c",
        env={"npm_config_nodedir": NODE_PREFIX, "npm_config_update_notifier": "false"},
        is_incremental=False,
    ),
    Project(
        "bitarray",
        unpacked(
            "pip download -q --no-deps --no-binary bitarray bitarray==2.9.2 && tar xf *.tar.gz"
        ),
        "rm -rf build; /usr/bin/python3 -m pip wheel --no-index --no-deps --no-build-isolation .",
        "bitarray/*.c",
        env={"CFLAGS": "-O0"},
        is_incremental=False,
        has_graph=False,
    ),
    Project(
        "json-java",
        maven("org.json", "json", "20231013"),
        "mvn -B -o compile",
        "src/main/java/org/json/J*.java",
        language="java",
        env={"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"},
        has_graph=False,
    ),
    Project(
        "linux",
        unpacked(
            "apt-get download -qq linux-source-6.1 && dpkg-deb --fsys-tarfile *.deb | "
            "tar xO --wildcards '*/linux-source-*.tar.xz' | tar xJ && rm *.deb"
        ),
        "make -j2 vmlinux",
        "lib/[bhkrs]*.c",
        "make tinyconfig",
        env={"KBUILD_BUILD_TIMESTAMP": "2020-01-01", "KBUILD_BUILD_VERSION": "1"},
    ),
]

# Nothing is tuned on these. Once a fault in one of them has been mended, it joins the list above.
HELD_OUT = [
    autotools("libogg", "src/*.c"),
    cmake_make("json-c", "*.c", "-DBUILD_TESTING=off -DDISABLE_WERROR=on"),
    ninja(
        "libpsl",
        "src/*.c",
        "meson setup out -Druntime=no -Dpsl_file=/usr/share/publicsuffix/public_suffix_list.dat "
        "-Dpsl_testfile=/usr/share/doc/publicsuffix/examples/test_psl.txt",
    ),
    cargo("anyhow", "1.0.75", "src/*.rs"),
]
