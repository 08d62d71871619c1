GADC ?= gadc
CFLAGS ?= -O2 -march=native

fit: main.o objective.o objective_grad.o
	$(CC) $(LDFLAGS) $^ -lm -o $@

# One run of a pattern rule makes all its targets, so this is safe under make -j.
%_grad.c %_grad.h: %.c
	"$(GADC)" $< --wrt w -MF $*_grad.deps -MP -- $(CC) $(CPPFLAGS) $(CFLAGS)

main.o: objective_grad.h
objective.o: objective.h

.SECONDARY:
-include objective_grad.deps
