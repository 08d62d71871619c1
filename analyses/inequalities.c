// Fourier-Motzkin elimination, rounding each bound to an integer. Its tables have a fixed size, so
// that no input can make it slow: a row that does not fit is left out, which proves less.
#include "analyses/inequalities.h"

#include <string.h>

enum { MOST_VARIABLES = 20, MOST_ROWS = 96 };
// Two coefficients below this multiply and add without overflow.
static const int64_t largest_coefficient = INT64_C(1) << 30;

// constant + the sum of coefficient * variable >= 0
typedef struct {
  int64_t coefficients[MOST_VARIABLES];
  int64_t constant;
} Row;

typedef struct {
  Row rows[MOST_ROWS];
  size_t count;
  bool has_conflict;
} Table;

typedef struct {
  const Term *terms[MOST_VARIABLES];
  size_t count;
} Variables;

static const Constraint *constrain(Algebra *algebra, Constraint constraint) {
  if (!constraint.polynomial) {
    return constraint.next;
  }
  Constraint *kept = NEW(algebra->arena, Constraint);
  *kept = constraint;
  return kept;
}

const Constraint *constrain_nonnegative(Algebra *algebra, const Polynomial *polynomial,
                                        const Constraint *others) {
  return constrain(algebra, (Constraint){polynomial, false, others});
}

const Constraint *constrain_zero(Algebra *algebra, const Polynomial *polynomial,
                                 const Constraint *others) {
  return constrain(algebra, (Constraint){polynomial, true, others});
}

static bool is_small(int64_t number) {
  return number > -largest_coefficient && number < largest_coefficient;
}

static void add_row(Table *table, Row row) {
  int64_t divisor = 0;
  for (size_t column = 0; column < MOST_VARIABLES; column++) {
    divisor = greatest_common_divisor(divisor, row.coefficients[column]);
  }
  if (!divisor) {
    table->has_conflict |= row.constant < 0;
    return;
  }
  row.constant = row.constant / divisor - (row.constant % divisor < 0);
  bool fits = is_small(row.constant);
  for (size_t column = 0; column < MOST_VARIABLES; column++) {
    row.coefficients[column] /= divisor;
    fits &= is_small(row.coefficients[column]);
  }
  for (size_t index = 0; fits && index < table->count; index++) {
    Row *known = &table->rows[index];
    if (!memcmp(known->coefficients, row.coefficients, sizeof row.coefficients)) {
      known->constant = row.constant < known->constant ? row.constant : known->constant;
      return;
    }
  }
  if (fits && table->count < MOST_ROWS) {
    table->rows[table->count++] = row;
  }
}

static void add_polynomial(Table *table, Variables *variables, const Polynomial *polynomial,
                           int sign) {
  Row row = {0};
  EACH (index, *polynomial) {
    const Term *term = &polynomial->terms[index];
    size_t column = 0;
    while (column < variables->count && !terms_are_alike(variables->terms[column], term)) {
      column++;
    }
    if (!is_small(term->coefficient) || (term->degree && column == MOST_VARIABLES)) {
      return;
    }
    if (term->degree && column == variables->count) {
      variables->terms[variables->count++] = term;
    }
    *(term->degree ? &row.coefficients[column] : &row.constant) = sign * term->coefficient;
  }
  add_row(table, row);
}

// The variable whose elimination makes the fewest rows. The table has a row, and so a variable.
static size_t cheapest_column(const Table *table) {
  size_t best = 0;
  size_t least = SIZE_MAX;
  for (size_t column = 0; column < MOST_VARIABLES; column++) {
    size_t lower = 0;
    size_t upper = 0;
    for (size_t index = 0; index < table->count; index++) {
      lower += table->rows[index].coefficients[column] > 0;
      upper += table->rows[index].coefficients[column] < 0;
    }
    if (lower + upper && lower * upper < least) {
      best = column;
      least = lower * upper;
    }
  }
  return best;
}

static void eliminate(const Table *table, size_t column, Table *result) {
  result->count = 0;
  result->has_conflict = false;
  for (const Row *row = table->rows; row < table->rows + table->count; row++) {
    if (!row->coefficients[column]) {
      add_row(result, *row);
    }
  }
  for (const Row *lower = table->rows; lower < table->rows + table->count; lower++) {
    for (const Row *upper = table->rows; upper < table->rows + table->count; upper++) {
      int64_t up = lower->coefficients[column];
      int64_t down = -upper->coefficients[column];
      if (up <= 0 || down <= 0) {
        continue;
      }
      Row sum = {.constant = down * lower->constant + up * upper->constant};
      for (size_t other = 0; other < MOST_VARIABLES; other++) {
        sum.coefficients[other] =
            down * lower->coefficients[other] + up * upper->coefficients[other];
      }
      add_row(result, sum);
    }
  }
}

bool constraints_conflict(const Constraint *constraints) {
  Table tables[2];
  Table *table = tables;
  table->count = 0;
  table->has_conflict = false;
  Variables variables = {0};
  for (const Constraint *constraint = constraints; constraint; constraint = constraint->next) {
    add_polynomial(table, &variables, constraint->polynomial, 1);
    if (constraint->is_equation) {
      add_polynomial(table, &variables, constraint->polynomial, -1);
    }
  }
  while (table->count && !table->has_conflict) {
    Table *other = &tables[table == tables];
    eliminate(table, cheapest_column(table), other);
    table = other;
  }
  return table->has_conflict;
}
