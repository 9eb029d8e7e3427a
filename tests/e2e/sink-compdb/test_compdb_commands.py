"""compdb: each entry runs again, in a clean environment, and makes the file that it names."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ENV, needs_tool, tracewire
from reports import Run, write

SOURCES = {
    "a.c": "int b(void);\nint main(void) { return b(); }\n",
    "b.c": "int b(void) { return 0; }\n",
    "b.txt": "int b(void) { return 0; }\n",
    "sub/h.h": "int b(void);\n",
    "use.c": "#include <h.h>\n",
    "use.cc": "#include <h.h>\n",
    "x.s": "nop\n",
}


def run_again(entries):
    for entry in entries:
        Path(entry["output"]).unlink(missing_ok=True)
        subprocess.run(entry["arguments"], cwd=entry["directory"], env=ENV, check=True)
        assert Path(entry["output"]).is_file(), entry


def build(folder, script, *args, **options):
    tracewire("compdb", *args, "--", "sh", "-ec", script, cwd=folder, **options)
    return json.loads((folder / "compile_commands.json").read_bytes())


def replay(folder, *commands, args=()):
    run = Run()
    make = run.start(0, "make")
    for command in commands:
        run.step(make, command, cwd="/no/where")
    done = tracewire("compdb", "-o", "-", *args, "-i", run.save(folder / "recording"))
    return json.loads(done.stdout), done.stderr.decode()


@needs_tool("clang")
@pytest.mark.parametrize(
    "script, outputs",
    [
        ("clang -x c -resource-dir sub -iframework sub -c b.c", ["b.o"]),
        ("clang -x c -fmodule-implementation-of name -c b.txt", ["b.o"]),
        ("gcc -x c --prefix sub -c b.c", ["b.o"]),
        ("gcc -c b.c --output o.o; gcc --compile a.c --output=p.o", ["p.o", "o.o"]),
        ("clang -emit-llvm -c a.c; clang -S -emit-llvm b.c", ["a.bc", "b.ll"]),
        ("gcc -c sub/h.h", ["sub/h.h.gch"]),
        ("clang -x c-header b.txt", ["b.txt.gch"]),
        ("clang --driver-mode=cl /c /Foo.obj a.c", ["o.obj"]),
        ("clang --driver-mode=cl /c /Fosub/ $PWD/a.c b.c", ["sub/a.obj", "sub/b.obj"]),
        ("clang -Werror a.c b.c -lm -o app", ["app", "app"]),
        ("gcc a.c b.c", ["a.out", "a.out"]),
        ("CPATH=:$PWD/sub gcc -c use.c", ["use.o"]),
        ("C_INCLUDE_PATH=sub gcc -c use.c", ["use.o"]),
        ("CPLUS_INCLUDE_PATH=sub clang -c -- use.cc", ["use.o"]),
        ("cc -c b.c; ar rc sub/libb.a b.o; LIBRARY_PATH=sub cc a.c -lb", ["a.out", "b.o"]),
        ("as x.s -o x.o", ["x.o"]),
        ("mkdir work; cc -c b.c -o work/1.o; rm -r work", ["b.o"]),
        ("mkdir work; cp b.c work; (cd work; cc -c b.c ../a.c); rm -r work", []),
    ],
)
def test_an_entry_makes_the_file_that_it_names(tmp_path, script, outputs):
    write(tmp_path, SOURCES)
    entries = build(tmp_path, script)
    assert [os.path.relpath(entry["output"], tmp_path) for entry in entries] == outputs
    run_again(entries)


@pytest.mark.parametrize(
    "command, expected",
    [
        ("nvcc -x cu -gencode arch=a,code=b -ccbin g++ -dc k.txt", ["k.txt k.o"]),
        ("nvcc -ptx -odir out k.cu", ["k.cu out/k.ptx"]),
        ("nvcc --generate-dependencies k.cu", []),
        ("icx -xHost x.o y.o", []),
        ("icx -xcore-avx2 -openmp -c x.c y.o", ["x.c x.o"]),
        ("clang++ --precompile m.cxxm", ["m.cxxm m.pcm"]),
        ("gfortran -c a.fpp b.FOR c.ftn", ["a.fpp a.o", "b.FOR b.o", "c.ftn c.o"]),
        ("clang-cl-16 /nologo /DX=a.c /FI pre.h /O2 /c a.c /Fo: o", ["a.c o.obj"]),
        ("clang-cl /E a.c", []),
        ("sdcc -mmcs51 -DCLOCK=12 -c led.c", ["led.c led.rel"]),
        ("cl7x --compile_only --define=TAPS=8 fir.c --output_file=f.obj", ["fir.c f.obj"]),
        ("cl2000 -o2 --obj_directory=out fir.asm", ["fir.asm out/fir.obj"]),
        ("zig c++ -DWIDE=1 -c sum.cc -o s.o", ["sum.cc s.o"]),
        ("zig fmt sum.c", []),
        ("nasm -f elf64 -I inc -DSTACK=4096 x/boot.asm", ["x/boot.asm x/boot.o"]),
        ("nasm -M boot.asm", []),
    ],
)
def test_other_compilers(tmp_path, command, expected):
    entries, tally = replay(tmp_path, command)
    assert [f"{e['file']} {e['output']}".replace("/no/where/", "") for e in entries] == expected
    assert len(entries) != 1 or entries[0]["arguments"][1:] == command.split()[1:]
    assert "incomplete" not in tally


def test_a_check_of_syntax_names_no_output(tmp_path):
    [entry], _ = replay(tmp_path, "cc -fsyntax-only a.c")
    assert "output" not in entry


def test_an_unknown_compiler_is_named_and_can_be_added(tmp_path):
    commands = ["dsp-comp -c a.c", "wc -c a.c", "install -c a.c /x"]
    entries, tally = replay(tmp_path, *commands)
    assert (entries, tally.count("--compiler")) == ([], 1)
    assert "dsp-comp was run like a compiler" in tally
    [entry], tally = replay(tmp_path, *commands, args=["--compiler", "dsp-*"])
    assert (entry["output"], "incomplete" in tally) == ("/no/where/a.o", False)


def test_a_redacted_argument_is_never_written(tmp_path):
    hidden = ["cc", "-c", {"$redacted": "-DMAX_TOKEN_LEN="}, "a.c"]
    entries, tally = replay(tmp_path, hidden, "cc -c b.c")
    assert [entry["file"] for entry in entries] == ["/no/where/b.c"]
    assert "1 command left out, as an argument is redacted" in tally


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_database_as_an_editor_saves_it_is_merged(tmp_path, start):
    write(tmp_path, SOURCES)
    old = [{"directory": "/no/where", "file": "x.c", "command": "cc -c x.c"}]
    text = json.dumps(old, indent=1).replace("\n", "\r\n")
    (tmp_path / "compile_commands.json").write_bytes(start + text.encode())
    assert build(tmp_path, "cc -c b.c")[0] == old[0]


@needs_tool("zstd")
def test_a_compressed_database_is_merged(tmp_path):
    write(tmp_path, SOURCES)
    for source in ("a.c", "b.c"):
        tracewire("compdb", "-o", "db.zst", "--", "cc", "-c", source, cwd=tmp_path)
    assert len(json.loads(subprocess.check_output(["zstd", "-dc", tmp_path / "db.zst"]))) == 2
    os.truncate(tmp_path / "db.zst", 30)
    done = tracewire("compdb", "-o", "db.zst", "--", "true", cwd=tmp_path, status=125)
    assert b"damaged or cut short" in done.stderr


def test_the_work_folder_of_cgo_leaves_nothing_behind(tmp_path):
    write(tmp_path, SOURCES)
    script = """w=$PWD/go-build$$/b001; mkdir -p $w; cp b.c $w/x.cgo2.c
        cc -I $w -o $w/_x002.o -c b.c; cd $w; cc -o _x001.o -c x.cgo2.c; rm -r ${w%/*}"""
    for _ in range(2):
        [entry] = build(tmp_path, script)
        run_again([entry])


@pytest.mark.slow
@needs_tool("clang")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_meson_build(tmp_path, compiler):
    meson = "project('p', 'c')\nexecutable('app', 'a.c', link_with: library('b', 'b.c'))"
    write(tmp_path, SOURCES | {"meson.build": meson})
    script = f"{shutil.which('meson')} setup out && ninja -C out"
    entries = build(tmp_path, script, env={"CC": compiler})
    assert [os.path.basename(entry["file"]) for entry in entries] == ["a.c", "b.c"]
    run_again(entries)
