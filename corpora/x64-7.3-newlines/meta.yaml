origin: "own capture, corpora/record"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "a comm with newlines and invalid UTF-8, and a filename with a newline"
tracer: "nop"
clock: "local"
events: 24
has: ["newlines"]
