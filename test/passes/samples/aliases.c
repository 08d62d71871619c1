// gadc: --wrt x
struct model { const double *weight; };
double chosen(int which, const double *x, const struct model *model) {
  double local[2];
  local[which] = *x;
  const double *either = which ? local : model->weight;
  return *either;
}
