# A small project to trace. The manual's examples run here.
CFLAGS ?= -O2

hello: main.o libgreet.a
	$(CC) -o $@ $^

libgreet.a: greet.o
	$(AR) rc $@ $^

greet.o: export GREETING_LANGUAGE = en

check: hello
	./hello | grep -q world

clean:
	rm -f hello *.o *.a

.PHONY: check clean
