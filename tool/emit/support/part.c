/* A workspace holds a list of these, one from each generated file that has used it. */
typedef struct gad_part {
  struct gad_part *next;
  void (*release)(struct gad_part *part);
} gad_part;
