struct point { double x, y; };
double assigned(const struct point *p) { struct point q = *p; return q.x * q.y; }

double nothing_copied(const struct point *p) { return p->x * p->y; }
