// gadc: --wrt model.first
struct layer { double weight; };
struct model { struct layer first, second; };
double one_of_two_alike(const struct model *model) {
  return model->first.weight * model->second.weight;
}
