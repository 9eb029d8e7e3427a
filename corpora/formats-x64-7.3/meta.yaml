origin: "own copy of tracefs"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
how: "whole events/ tree, no trace"
formats: 2417
events: 0
