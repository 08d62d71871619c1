#include "tool/run/fit/plot.h"

#include <math.h>

enum { WIDTH = 640, PANEL_HEIGHT = 170, LEFT = 64, RIGHT = 616, TOP = 64, PITCH = 230 };
enum { MOST_POINTS = 2000, MOST_TICKS = 6 };

typedef struct {
  const char *label, *color;
  bool shows_gradient;
  double least_value; // Values are drawn as their excess over it.
  double top;
  int low, high; // Powers of ten; or for residuals, multiples of the largest.
  double last_x;
} Panel;

// NaN for a point that a logarithmic axis cannot show.
static double height_of(const Panel *panel, const gad_run_sample *sample) {
  double number =
      panel->shows_gradient ? sample->gradient_norm : sample->value - panel->least_value;
  return number > 0 && isfinite(number) ? log10(number) : NAN;
}

static double x_of(const Panel *panel, double iteration) {
  return LEFT + (RIGHT - LEFT) * iteration / panel->last_x;
}

static double y_of(const Panel *panel, double height) {
  return panel->top + PANEL_HEIGHT * (panel->high - height) / (panel->high - panel->low);
}

static void fit_axes(Panel *panel, const gad_run_sample *samples, size_t count) {
  double low = NAN, high = NAN;
  panel->last_x = 1;
  for (size_t index = 0; index < count; index++) {
    low = fmin(low, height_of(panel, &samples[index]));
    high = fmax(high, height_of(panel, &samples[index]));
    panel->last_x = fmax(panel->last_x, samples[index].iteration);
  }
  panel->low = isnan(low) ? 0 : (int)floor(low);
  panel->high = isnan(high) ? 1 : (int)floor(high) + 1;
}

// The least of 1, 2, 5, 10, 20 and so on that cuts `range` into few enough pieces.
static long tick_step(double range) {
  long step = 1;
  for (int turn = 0; range / (double)step > MOST_TICKS; turn++) {
    step = turn % 3 == 1 ? step * 5 / 2 : step * 2;
  }
  return step;
}

static void draw_frame(const Panel *panel, FILE *stream) {
  double bottom = panel->top + PANEL_HEIGHT;
  fprintf(stream, "<text x='%d' y='%.0f' font-weight='bold'>%s</text>\n", LEFT, panel->top - 10,
          panel->label);
  long step = tick_step(panel->last_x);
  for (long tick = 0; tick <= (long)panel->last_x; tick += step) {
    double x = x_of(panel, (double)tick);
    fprintf(stream, "<path d='M%.1f %.0fv4' stroke='#666'/>\n", x, bottom);
    fprintf(stream, "<text x='%.1f' y='%.0f' text-anchor='middle'>%ld</text>\n", x, bottom + 17,
            tick);
  }
  fprintf(stream, "<path d='M%d %.0fV%.0fH%d' stroke='#666' fill='none'/>\n", LEFT, panel->top,
          bottom, RIGHT);
}

static void draw_level(double y, const char *label, FILE *stream) {
  fprintf(stream, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
  fprintf(stream, "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n", LEFT - 8, y + 4, label);
}

static void draw_axes(const Panel *panel, FILE *stream) {
  long step = tick_step(panel->high - panel->low);
  for (long power = panel->high; power >= panel->low; power -= step) {
    char label[32];
    snprintf(label, sizeof label, "1e%ld", power);
    draw_level(y_of(panel, (double)power), label, stream);
  }
  draw_frame(panel, stream);
}

static void draw_panel(Panel panel, const gad_run_sample *samples, size_t count, FILE *stream) {
  fit_axes(&panel, samples, count);
  draw_axes(&panel, stream);
  fprintf(stream, "<polyline fill='none' stroke='%s' stroke-width='2' points='", panel.color);
  size_t stride = count / MOST_POINTS + 1;
  for (size_t index = 0; index < count; index++) {
    double height = height_of(&panel, &samples[index]);
    if (!isnan(height) && (index % stride == 0 || index + 1 == count)) {
      fprintf(stream, "%.1f,%.1f ", x_of(&panel, samples[index].iteration), y_of(&panel, height));
    }
  }
  fputs("'/>\n", stream);
}

// Many residuals are drawn as the least and the greatest of each run, so that no outlier is lost.
static void draw_residuals(const Plot *plot, double top, FILE *stream) {
  size_t count = plot->residual_count;
  Panel panel = {
      .label = "residuals", .top = top, .low = -1, .high = 1, .last_x = fmax(1, (double)count - 1)};
  double largest = 0;
  for (size_t index = 0; index < count; index++) {
    largest =
        isfinite(plot->residuals[index]) ? fmax(largest, fabs(plot->residuals[index])) : largest;
  }
  largest = largest > 0 ? largest : 1;
  for (int level = -1; level <= 1; level++) {
    char label[32];
    snprintf(label, sizeof label, "%.2g", level * largest);
    draw_level(y_of(&panel, level), label, stream);
  }
  draw_frame(&panel, stream);
  size_t stride = count <= MOST_POINTS ? 1 : 2 * count / MOST_POINTS + 1;
  fputs("<g fill='#2a7f4f' stroke='#2a7f4f'>\n", stream);
  for (size_t first = 0; first < count; first += stride) {
    double low = NAN, high = NAN;
    for (size_t index = first; index < first + stride && index < count; index++) {
      double height = isfinite(plot->residuals[index]) ? plot->residuals[index] / largest : NAN;
      low = fmin(low, height);
      high = fmax(high, height);
    }
    double x = x_of(&panel, (double)first);
    if (stride == 1 && !isnan(low)) {
      fprintf(stream, "<circle cx='%.1f' cy='%.1f' r='1.5'/>\n", x, y_of(&panel, low));
    } else if (!isnan(low)) {
      fprintf(stream, "<path d='M%.1f %.1fV%.1f'/>\n", x, y_of(&panel, low) + 0.5,
              y_of(&panel, high) - 0.5);
    }
  }
  fputs("</g>\n", stream);
}

static void draw_caption(const char *caption, int top, FILE *stream) {
  fprintf(stream, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", (LEFT + RIGHT) / 2,
          top + PANEL_HEIGHT + 38, caption);
}

void plot_fit(const Plot *plot, FILE *stream) {
  const gad_run_sample *samples = plot->samples;
  size_t count = plot->sample_count;
  double least = NAN;
  for (size_t index = 0; index < count; index++) {
    least = fmin(least, samples[index].value);
  }
  int last_top = plot->residual_count > 0 ? TOP + 2 * PITCH + 16 : TOP + PITCH;
  int height = last_top + PANEL_HEIGHT + 48;
  fprintf(stream,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
          "font-family='sans-serif' font-size='12' fill='#222'>\n"
          "<rect width='100%%' height='100%%' fill='white'/>\n"
          "<text x='%d' y='26' font-size='15'>%s: least value %.10g</text>\n",
          WIDTH, height, WIDTH, height, LEFT, plot->title, least);
  draw_panel(
      (Panel){
          .label = "value above the least", .color = "#1f6fb2", .least_value = least, .top = TOP},
      samples, count, stream);
  draw_panel(
      (Panel){
          .label = "gradient norm", .color = "#c4561a", .shows_gradient = true, .top = TOP + PITCH},
      samples, count, stream);
  draw_caption("iteration", TOP + PITCH, stream);
  if (plot->residual_count > 0) {
    draw_residuals(plot, last_top, stream);
    draw_caption("index", last_top, stream);
  }
  fputs("</svg>\n", stream);
}
