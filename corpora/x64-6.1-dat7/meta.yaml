origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-amd64"
arch: "x86_64"
endian: "little"
long_size: 8
how: "trace read, then trace-cmd extract (v7, zstd) of instance fw (kallsyms cut down)"
events: 418
report: "report.txt = trace-cmd 3.1.6 report; report-raw-ns.txt = report -R -t"
tracer: "nop"
clock: "local"
caveat: "kallsyms inside trace.dat was cut down for size, so function names that report prints for %ps/%pS are wrong"
