#if GAD_LANES == 8
#define GAD_WIDE_LIST(item)                                                                        \
  GAD_LIST(item), item(8), item(9), item(10), item(11), item(12), item(13), item(14), item(15)
#elif GAD_LANES == 4
#define GAD_WIDE_LIST(item) GAD_LIST(item), item(4), item(5), item(6), item(7)
#else
#define GAD_WIDE_LIST(item) GAD_LIST(item), item(2), item(3)
#endif
