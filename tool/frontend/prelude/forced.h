// Every file that gadc reads starts with this.

// Libclang shows no pragma. A poisoned word is an error wherever it stands, whatever the warning
// flags, and pragma_sites.c reads the pragmas from those errors.
#pragma GCC poison gad omp weak

// Clang would drop this attribute of GCC's, which gcc_dialects.c looks for.
#define scalar_storage_order(order) annotate("scalar_storage_order " order)
#define __scalar_storage_order__(order) scalar_storage_order(order)

// For target.c, in its order.
enum __gadc_target {
  __gadc_pointer_size = sizeof(void *),
  __gadc_long_size = sizeof(long),
  __gadc_char_is_signed = (char)-1 < 0,
  __gadc_int64_alignment = _Alignof(long long),
  __gadc_double_alignment = _Alignof(double),
  __gadc_long_double_size = sizeof(long double),
  __gadc_long_double_alignment = _Alignof(long double),
  __gadc_long_double_digits = __LDBL_MANT_DIG__,
  __gadc_is_little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
  __gadc_mixed_bit_fields_size = sizeof(struct {
    char a : 1;
    int b : 1;
  }),
  __gadc_smallest_enum_size = sizeof(enum {__gadc_nothing}),
  __gadc_wide_char_size = sizeof(L'a'),
  __gadc_padded_double_size = sizeof(struct {
    char a;
    double b;
  })
};
