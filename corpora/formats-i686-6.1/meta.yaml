origin: "own copy of tracefs"
kernel: "6.1.0-50-686"
arch: "i686"
how: "whole events/ tree, no trace"
formats: 1549
events: 0
