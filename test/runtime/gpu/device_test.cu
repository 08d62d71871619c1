// Optimizers take the same steps on a device as on the host. This builds for the emulation and for
// a real GPU.
#include "support.h"

#include <gad/cuda.h>

static cudaStream_t stream;

static gad_device *create_device() {
  gad_error error;
  gad_device *device = gad_cuda_create(stream, &error);
  require(device, "%s", error.message);
  return device;
}

// Evaluates a task on the host, copying to and from the device if the call comes from one.
template <typename Real>
static int evaluate_task(void *context, const gad_call *call, double *value) {
  const Task *task = static_cast<Task *>(context);
  size_t size = static_cast<size_t>(task->length) * sizeof(Real);
  auto transfer = [&](void *target, const void *source, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(target, source, size, call->stream ? kind : cudaMemcpyHostToHost,
                           stream) == cudaSuccess &&
           cudaStreamSynchronize(stream) == cudaSuccess;
  };
  Real staged[MAX_LENGTH] = {};
  double x[MAX_LENGTH], direction[MAX_LENGTH], gradient[MAX_LENGTH] = {}, product[MAX_LENGTH] = {};
  bool moved = transfer(staged, call->x[0], cudaMemcpyDeviceToHost);
  std::copy_n(staged, MAX_LENGTH, x);
  moved =
      moved && (!call->direction || transfer(staged, call->direction[0], cudaMemcpyDeviceToHost));
  std::copy_n(staged, MAX_LENGTH, direction);
  *value = task->function(task, x, gradient, direction, call->product ? product : nullptr);
  if (call->gradient) {
    std::copy_n(call->product ? product : gradient, MAX_LENGTH, staged);
    moved = moved && transfer((call->product ? call->product : call->gradient)[0], staged,
                              cudaMemcpyHostToDevice);
  }
  return moved ? 0 : 1;
}

template <typename Real> struct Run {
  gad_status status;
  std::string events;
  std::vector<Real> x;
};

static gad_options options_for(gad_method method, long iterations) {
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = method;
  options.max_iterations = iterations;
  options.history = 3;
  return options;
}

template <typename Real> static Run<Real> run(Task task, gad_options options) {
  Run<Real> result = {{}, "", {task.start, task.start + task.length}};
  DeviceArray<Real> on_device(result.x);
  gad_callbacks callbacks = {sizeof callbacks, evaluate_task<Real>, evaluate_task<Real>,
                             evaluate_task<Real>, nullptr};
  gad_problem *problem =
      gad_problem_create(sizeof(Real) == sizeof(float) ? GAD_FLOAT : GAD_DOUBLE, &callbacks, &task);
  gad_problem_add(problem, "x", options.device ? on_device.data : result.x.data(), result.x.size());
  constrain_as(problem, "x", &task);
  gad_event_log *log = gad_event_log_create(4096, nullptr);
  options.observer = gad_event_log_observer(log);
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
  require(optimizer, "%s", error.message);
  gad_solve(optimizer);
  result.status = *gad_get_status(optimizer);
  result.events = spell_events(log);
  if (options.device) {
    result.x = on_device.read();
  }
  gad_optimizer_destroy(optimizer);
  gad_event_log_destroy(log);
  gad_problem_destroy(problem);
  return result;
}

template <typename Real>
static void compare(const Task &task, gad_options options, double tolerance) {
  Run<Real> host = run<Real>(task, options);
  options.device = create_device();
  Run<Real> device = run<Real>(task, options);
  require(device.status.reason == host.status.reason, "%s", device.status.message);
  assert_string_equal(device.events.c_str(), host.events.c_str());
  for (size_t index = 0; index < host.x.size(); index++) {
    assert_near(device.x[index], host.x[index], tolerance);
  }
  gad_cuda_destroy(options.device);
}

TEST(every_method_takes_the_same_steps) {
  for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
    compare<double>(wood_task(), options_for(static_cast<gad_method>(method), 8), 1e-9);
  }
  compare<float>(wood_task(), options_for(GAD_METHOD_LBFGS, 4), 1e-4);
}

TEST(boxes_take_the_same_steps) {
  Task task = rosenbrock_task(38);
  task.shape = SHAPE_BOX;
  for (int index = 0; index < task.length; index += 3) {
    task.upper[index] = 0.01 * index;
  }
  compare<double>(task, options_for(GAD_METHOD_LBFGS, 8), 1e-9);
  compare<double>(task, options_for(GAD_METHOD_ADAM, 8), 1e-12);
}

TEST(manifolds_take_the_same_steps) {
  for (gad_method method :
       {GAD_METHOD_LBFGS, GAD_METHOD_ADAM, GAD_METHOD_BFGS, GAD_METHOD_NEWTON_CG}) {
    gad_options options = options_for(method, 3);
    compare<double>(pca_task(SHAPE_STIEFEL), options, 1e-9);
    compare<double>(rayleigh_task(), options, 1e-9);
    options.retraction = GAD_RETRACTION_GEODESIC;
    compare<double>(pca_task(SHAPE_GRASSMANN), options, 1e-9);
  }
  compare<float>(procrustes_task(), options_for(GAD_METHOD_LBFGS, 3), 1e-4);
}

TEST(a_minimum_is_confirmed_alike) {
  compare<double>(boxed_rosenbrock_task(), options_for(GAD_METHOD_LBFGS, 100), 1e-9);
  Task maximum = sines_task();
  std::fill_n(maximum.start, maximum.length, acos(0));
  compare<double>(maximum, options_for(GAD_METHOD_NEWTON, 1), 1e-9);
}

// Rosenbrock's function, with a third residual that keeps it from 0.
static int evaluate_residuals(void *, const gad_call *call, double *residuals, double *jacobian) {
  float x[2];
  assert_cuda(cudaMemcpyAsync(x, call->x[0], sizeof x, cudaMemcpyDeviceToHost, stream));
  assert_cuda(cudaStreamSynchronize(stream));
  const double values[] = {10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0], 0.5};
  const double slopes[] = {-20.0 * x[0], 10, -1, 0, 0, 0};
  std::copy_n(values, 3, residuals);
  std::copy_n(slopes, jacobian ? 6 : 0, jacobian);
  return 0;
}

TEST(least_squares_take_device_parameters) {
  DeviceArray<float> x({-1.2F, 1.0F});
  gad_problem *problem =
      gad_problem_create_least_squares(GAD_FLOAT, 3, evaluate_residuals, nullptr, nullptr);
  gad_problem_add(problem, "x", x.data, 2);
  gad_options options = options_for(GAD_METHOD_LM, 100);
  options.device = create_device();
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, nullptr);
  require(optimizer, "no optimizer");
  assert_int_equal(gad_solve(optimizer), GAD_GRADIENT_CONVERGED);
  gad_uncertainty *found = gad_uncertainty_create(optimizer, nullptr);
  require(found, "no standard errors");
  assert_near(x.read()[1], 1, 1e-3);
  assert_near(found->standard_errors[0], 0.5, 1e-3);
  gad_uncertainty_destroy(found);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  gad_cuda_destroy(options.device);
}

// Several blocks, and not a whole number of warps.
constexpr unsigned long_length = 1003;

static __host__ __device__ double bowl_term(unsigned index, const double *x, double *gradient) {
  double weight = 1 + index % 5;
  gradient[index] += weight * sinh(x[index] - 0.001 * index);
  return weight * cosh(x[index] - 0.001 * index);
}

static __global__ void bowl_kernel(const double *x, double *gradient, double *value) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < long_length) {
    atomicAdd(value, bowl_term(index, x, gradient));
  }
}

// On a device, `context` is a device double for the sum.
static int evaluate_bowl(void *context, const gad_call *call, double *value) {
  const auto *x = static_cast<const double *>(call->x[0]);
  auto *gradient = static_cast<double *>(call->gradient[0]);
  *value = 0;
  if (!context) {
    for (unsigned index = 0; index < long_length; index++) {
      *value += bowl_term(index, x, gradient);
    }
    return 0;
  }
  assert_ptr_equal(call->stream, stream);
  void *arguments[] = {&x, &gradient, &context};
  assert_cuda(cudaMemsetAsync(context, 0, sizeof *value, stream));
  assert_cuda(
      cudaLaunchKernel(bowl_kernel, dim3(long_length / 128 + 1), dim3(128), arguments, 0, stream));
  assert_cuda(cudaMemcpyAsync(value, context, sizeof *value, cudaMemcpyDeviceToHost, stream));
  return cudaStreamSynchronize(stream);
}

static void solve_bowl(double *x, double *sum, gad_device *device, Records *records) {
  const char *glob = "optimizer/*";
  gad_recorder_options recording = collect_into(records, &glob);
  gad_clock clock = {nullptr, nullptr, device ? gad_cuda_synchronize : nullptr, device};
  gad_timer *timer = gad_timer_create(&clock, nullptr);
  gad_observer *observers[] = {gad_timer_observer(timer),
                               gad_observer_create(gad_nvtx_observe, nullptr, nullptr)};
  gad_options options = options_for(GAD_METHOD_LBFGS, 4);
  options.device = device;
  options.recorder = create_recorder(&recording);
  options.observer = gad_fan_out_create(observers, 2, nullptr);
  gad_callbacks callbacks = {sizeof callbacks, evaluate_bowl, nullptr, nullptr, nullptr};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, sum);
  gad_problem_add(problem, "x", x, long_length);
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, nullptr);
  require(optimizer, "no optimizer");
#ifdef GAD_CUDA_EMULATED
  gad_emulation::Counters &counters = gad_emulation::counters;
  counters.allocations = counters.closed_ranges = 0;
  counters.largest_transfer = 0;
#endif
  assert_int_equal(gad_solve(optimizer), GAD_ITERATION_LIMIT);
#ifdef GAD_CUDA_EMULATED
  assert_int_equal(counters.allocations, 0);
  assert_true(counters.largest_transfer < 100); // Only scalars cross.
  assert_true(counters.open_ranges == 0 && counters.closed_ranges > 8);
#endif
  assert_int_equal(gad_timer_find(timer, "gradient").entries,
                   gad_get_status(optimizer)->gradient_evaluations);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  gad_recorder_destroy(options.recorder, nullptr);
  gad_observer_destroy(options.observer);
  gad_observer_destroy(observers[1]);
  gad_timer_destroy(timer);
}

TEST(a_kernel_objective_keeps_its_arrays_on_the_device) {
  static Records on_host, on_device;
  std::vector<double> expected(long_length);
  DeviceArray<double> x(expected), sum({0.0});
  gad_device *device = create_device();
  solve_bowl(expected.data(), nullptr, nullptr, &on_host);
  solve_bowl(x.data, sum.data, device, &on_device);
  std::vector<double> actual = x.read();
  for (size_t index = 0; index < long_length; index++) {
    assert_near(actual[index], expected[index], 1e-10);
  }
  assert_int_equal(on_device.count, 4 * 5);
  for (size_t index = 0; index < on_device.count; index++) {
    assert_near(on_device.items[index].value, on_host.items[index].value, 1e-10);
  }
  gad_cuda_destroy(device);
}

static __global__ void descend_kernel(const float *gradient, float *step, unsigned length) {
  if (threadIdx.x < length) {
    step[threadIdx.x] = -0.25F * gradient[threadIdx.x];
  }
}

static int device_rule(void *, const gad_update *update) {
  const auto *gradient = static_cast<const float *>(update->gradient);
  auto *step = static_cast<float *>(update->step);
  auto length = static_cast<unsigned>(update->length);
  void *arguments[] = {&gradient, &step, &length};
  assert_cuda(cudaLaunchKernel(descend_kernel, dim3(1), dim3(32), arguments, 0, stream));
  assert_int_equal(gad_update_record(update, "step", step, GAD_MIN, "first"), GAD_OK);
  assert_int_equal(gad_update_record(update, "step", step + 1, GAD_MIN, nullptr), GAD_OK);
  assert_int_equal(gad_update_record(update, "step", step, GAD_MAX, nullptr) == GAD_ERROR_REDUCER,
                   gad_wants(GAD_PROBE_METRIC, "step"));
  return gad_update_diagnostics(update);
}

TEST(a_rules_diagnostics_download_together) {
  static Records records;
  const char *glob = "*";
  gad_recorder_options recording = collect_into(&records, &glob);
  gad_options options = options_for(GAD_METHOD_USER, 1);
  options.rule = device_rule;
  options.device = create_device();
#ifdef GAD_CUDA_EMULATED
  long &downloads = gad_emulation::counters.downloads;
  downloads = 0;
  run<float>(squares_task(), options);
  downloads = -downloads;
#endif
  options.recorder = create_recorder(&recording);
  assert_near(run<float>(squares_task(), options).x[1], -1, 0);
#ifdef GAD_CUDA_EMULATED
  assert_int_equal(downloads, 1); // More than without a recorder.
#endif
  assert_int_equal(records.count, 2 + 5);
  assert_near(get_record(&records, 1, "diagnostics/step", R"({"param":"x","part":"first"})")->value,
              -0.5, 0);
  assert_near(get_record(&records, 1, "diagnostics/step", R"({"param":"x"})")->value, 1, 0);
  gad_recorder_destroy(options.recorder, nullptr);
  gad_cuda_destroy(options.device);
}

#ifdef GAD_CUDA_EMULATED
using gad_emulation::settings;

// Fails each queued operation in turn, whether it comes while creating, stepping or evaluating.
static void check_failures(gad_problem *problem, const Task &task) {
  for (long position = 0, failed = true; failed; position++) {
    gad_options options = options_for(GAD_METHOD_LBFGS, 1);
    options.device = create_device();
    gad_array x = gad_problem_array(problem, 0);
    assert_cuda(cudaMemcpy(x.data, task.start, x.length * sizeof(double), cudaMemcpyHostToDevice));
    gad_error error;
    settings.calls_until_failure = position;
    gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
    gad_reason reason = optimizer ? gad_solve(optimizer) : GAD_DEVICE_FAILED;
    failed = std::exchange(settings.calls_until_failure, -1) < 0;
    if (!optimizer) {
      assert_int_equal(error.code, GAD_ERROR_DEVICE);
    } else if (gad_cuda_error(options.device)->code != GAD_OK) {
      assert_int_equal(reason, GAD_DEVICE_FAILED);
      assert_contains(gad_get_status(optimizer)->message, gad_cuda_error(options.device)->message);
    } else {
      assert_int_equal(reason == GAD_CALLBACK_FAILED, failed);
    }
    gad_optimizer_destroy(optimizer);
    gad_cuda_destroy(options.device);
  }
}

static void check_shortages(gad_problem *problem) {
  gad_error error;
  settings.device_count = 0;
  assert_null(gad_cuda_create(stream, &error));
  assert_contains(error.message, "no usable GPU");
  settings.device_count = 1;

  gad_options options = options_for(GAD_METHOD_LBFGS, 1);
  options.device = create_device();
  settings.memory_limit = gad_emulation::counters.bytes_in_use + 500;
  assert_null(gad_optimizer_create(problem, &options, &error));
  settings.memory_limit = SIZE_MAX;
  assert_contains(error.message, "out of device memory");
  assert_int_equal(gad_cuda_error(options.device)->code, GAD_OK);
  gad_cuda_destroy(options.device);
}
#endif

TEST(failures_are_reported_and_leak_nothing) {
#ifdef GAD_CUDA_EMULATED
  Task task = rayleigh_task();
  DeviceArray<double> x({task.start, task.start + task.length});
  size_t in_use = gad_emulation::counters.bytes_in_use;
  gad_callbacks callbacks = {sizeof callbacks, evaluate_task<double>, nullptr, nullptr, nullptr};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &task);
  gad_problem_add(problem, "x", x.data, x.length);
  constrain_as(problem, "x", &task);
  check_shortages(problem);
  check_failures(problem, task);
  gad_problem_destroy(problem);
  assert_int_equal(gad_emulation::counters.bytes_in_use, in_use);
#else
  skip(); // Only the emulation can be made to fail.
#endif
}

int main() {
  gad_error error;
  gad_device *probe = gad_cuda_create(nullptr, &error);
  if (!probe) {
    printf("skipped: %s\n", error.message);
    return strstr(error.message, "no usable GPU") ? 77 : 1;
  }
  gad_cuda_destroy(probe);
  if (cudaStreamCreate(&stream) != cudaSuccess) {
    return 1;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_method_takes_the_same_steps),
      cmocka_unit_test(boxes_take_the_same_steps),
      cmocka_unit_test(manifolds_take_the_same_steps),
      cmocka_unit_test(a_minimum_is_confirmed_alike),
      cmocka_unit_test(least_squares_take_device_parameters),
      cmocka_unit_test(a_kernel_objective_keeps_its_arrays_on_the_device),
      cmocka_unit_test(a_rules_diagnostics_download_together),
      cmocka_unit_test(failures_are_reported_and_leak_nothing)};
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  cudaStreamDestroy(stream);
  return failures;
}
