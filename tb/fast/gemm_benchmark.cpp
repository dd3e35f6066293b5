// The speed of gemm() as ratios to OpenBLAS SGEMM in the same run, printed as Markdown.
#include <cblas.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <thread>

#include "fast/simd_targets.h"
#include "support/random.h"
#include "support/workers.h"
#include "tb/common/test_units.h"
#include "tb/fast/bench_data.h"

namespace mmalab {
namespace {

constexpr const char* kUsage = R"(usage: gemm_benchmark [OPTION]...
  --size N      M, N and K (2048); the other sizes scale with it
  --threads N   for both sides (one for each core)
  --units TEXT  a row for each built-in unit whose name holds TEXT, and nothing else;
                a semicolon separates several
  --mixed       also the units whose a and b have different formats
  --cpu-time    processor time instead of wall time, for one thread on a busy machine
)";

constexpr double kHeadlineGoal = 0.20;

struct Settings {
  std::size_t size = 2048;
  int threads = 0;
  std::optional<std::string> units;
  bool mixed = false;
  bool cpu_time = false;
};

Settings read_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_value = i + 1 < words.size();
    const std::uint64_t number = has_value ? parse_unsigned(words[i + 1]).value_or(0) : 0;
    if (words[i] == "--mixed") {
      settings.mixed = true;
    } else if (words[i] == "--cpu-time") {
      settings.cpu_time = true;
    } else if (words[i] == "--units" && has_value) {
      settings.units = words[++i];
    } else if (words[i] == "--size" && number >= 8 && number <= 16384) {
      settings.size = number;
      ++i;
    } else if (words[i] == "--threads" && number >= 1 && number <= 1024) {
      settings.threads = static_cast<int>(number);
      ++i;
    } else {
      throw Error("cannot use ", quoted_text(words[i]), "\n", kUsage);
    }
  }
  settings.threads = thread_count(settings.threads);
  return settings;
}

std::string fixed(double value, int digits) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f", digits, value);
  return text.data();
}

void print_row(const std::vector<std::string>& cells) {
  std::printf("| %s |\n", join(cells, " | ").c_str());
  std::fflush(stdout);
}

void print_header(const std::vector<std::string>& cells) {
  std::printf("\n");
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

std::string goal_text(const std::string& goal, bool is_met) {
  return is_met ? goal : goal + " (missed)";
}

// Runs something once, and returns its seconds.
using Timer = std::function<double()>;

struct Race {
  double baseline = INFINITY;
  double seconds = INFINITY;

  double speed() const { return baseline / seconds; }
};

// The two take turns, since a shared machine's speed drifts, and each keeps its best time. No round
// starts after they have taken `patience` seconds.
Race race(const Timer& baseline, const Timer& other, double patience) {
  constexpr int kMostRounds = 5;
  Race best;
  for (int round = 0; round < kMostRounds && patience > 0; ++round) {
    const Race now{baseline(), other()};
    best = {std::min(best.baseline, now.baseline), std::min(best.seconds, now.seconds)};
    patience -= now.baseline + now.seconds;
  }
  return best;
}

class Benchmark {
 public:
  explicit Benchmark(Settings settings) : settings_(std::move(settings)), size_(settings_.size) {}

  void run() {
    std::printf("%zu cubed, %d threads, %s; OpenBLAS uses its %s kernels.\n", size_,
                settings_.threads, simd_targets().front().c_str(), openblas_get_corename());
    if (!settings_.units) print_other_figures();
    print_units();
  }

 private:
  double now() const {
    if (settings_.cpu_time) return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  double seconds_of(const std::function<void()>& action) const {
    const double start = now();
    action();
    return now() - start;
  }

  Timer sgemm_timer(int threads) const {
    return [this, threads] {
      const auto n = static_cast<blasint>(size_);
      // Made at first use, so that they are not part of the peak memory that is reported.
      static const std::vector<float> a = normal_floats(size_ * size_, 1);
      static const std::vector<float> b = normal_floats(size_ * size_, 2);
      static std::vector<float> d(size_ * size_);
      const auto multiply = [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n,
                    0, d.data(), n);
      };
      openblas_set_num_threads(threads);
      // The first run wakes its threads, and they spin for a while before they sleep again.
      const double first = seconds_of(multiply);
      if (threads == 1) return first;
      const double seconds = std::min(first, seconds_of(multiply));
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds, 0.15)));
      return seconds;
    };
  }

  // A time counts only if the result is right.
  Timer gemm_timer(GemmProblem problem, int threads) const {
    return [this, problem = std::move(problem), threads] {
      Matrix d;
      const double seconds = seconds_of([&] { d = gemm(problem, {.threads = threads}); });
      RandomStream random(1, 0);
      for (int i = 0; i < 2; ++i) {
        const Element element{random.next() % d.rows(), random.next() % d.cols()};
        if (d.at(element.row, element.col) != trace_element(problem, element).back().result) {
          throw std::logic_error("gemm() and ref differ");
        }
      }
      return seconds;
    };
  }

  Timer cube_timer(const Unit& unit, Data data, int threads, std::string_view schedule = "") const {
    GemmProblem problem = bench_problem(unit, data, size_, size_, size_);
    problem.schedule = parse_schedule(schedule);
    return gemm_timer(problem, threads);
  }

  void print_other_figures() const {
    const Unit fp16 = builtin_unit("h100", "fp16", "fp32");
    const Unit bf16 = builtin_unit("h100", "bf16", "fp32");
    const int threads = settings_.threads;
    const auto at_least = [](const std::string& what, double value, double goal) {
      print_row({what, fixed(value, 2), goal_text(fixed(goal, 1), value >= goal)});
    };
    print_header({"h100 into fp32", "measured", "goal"});

    // First, while the process's peak is this product's.
    const std::size_t large = 2 * size_;
    const double seconds =
        gemm_timer(bench_problem(fp16, Data::kNormal, large, large, large), threads)();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const double megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    print_row({concat("fp16, ", large, " cubed"), fixed(seconds, 1) + " s",
               goal_text("10 s", seconds < 10)});
    print_row({"its peak memory, with A, B and D", fixed(megabytes, 0) + " MB",
               goal_text("600 MB", megabytes < 600)});

    if (!settings_.cpu_time) {
      at_least(
          "fp16, speed of two threads over one",
          race(cube_timer(fp16, Data::kNormal, 1), cube_timer(fp16, Data::kNormal, 2), 8).speed(),
          1.8);
      print_row(
          {"the same for SGEMM", fixed(race(sgemm_timer(1), sgemm_timer(2), 2).speed(), 2), ""});
    }
    const Timer usual = cube_timer(fp16, Data::kNormal, threads);
    at_least("fp16, half the operands zero, speed over normal data's",
             race(usual, cube_timer(fp16, Data::kHalfZero, threads), 3).speed(), 0.8);
    at_least("bf16 over its whole range, speed over normal data's",
             race(cube_timer(bf16, Data::kNormal, threads),
                  cube_timer(bf16, Data::kWholeRange, threads), 3)
                 .speed(),
             0.1);
    for (const char* schedule : {"promote=128", "split_k=4,partial=bf16,out=bf16"}) {
      print_row(
          {concat("fp16, `", schedule, "`, speed over the default's"),
           fixed(race(usual, cube_timer(fp16, Data::kNormal, threads, schedule), 2).speed(), 2),
           ""});
    }

    // Smaller, since the last of these needs the slowest vectorised tier.
    const std::size_t small = size_ / 4;
    const auto changed = [&](const std::vector<std::string>& knobs) {
      const Unit unit = builtin_unit("h100", "fp16", "fp32", knobs);
      return gemm_timer(bench_problem(unit, Data::kNormal, small, small, small), threads);
    };
    for (const char* knob : {"sticky=true", "rounding=sra", "acc=binary8p1se"}) {
      print_row({concat("fp16, ", small, " cubed, `", knob, "`, speed over the unchanged unit's"),
                 fixed(race(changed({}), changed({knob}), 0.5).speed(), 3), ""});
    }

    const std::size_t depth = size_ * 1'000'000 / 2048;
    const auto deep = [&](std::size_t k) {
      return gemm_timer(bench_problem(fp16, Data::kNormal, 10, k, 10), threads);
    };
    const Race depths = race(deep(depth), deep(depth / 4), 0.4);
    print_row({concat("fp16, 10 x ", depth, " x 10"), fixed(depths.baseline, 2) + " s", ""});
    print_row({"its time over that for a quarter of K", fixed(depths.speed(), 1), "about 4"});
  }

  static std::pair<std::string, double> class_and_goal(const NamedUnit& named) {
    for (const char* format : {"fp16", "bf16"}) {
      if (named.unit == builtin_unit("h100", format, "fp32")) {
        return {concat("fused: h100 ", format, " into fp32"), kHeadlineGoal};
      }
    }
    if (named.unit.wiring == Wiring::kFused) return {"fused: the others", 0.10};
    return {name_in(kWiringNames, named.unit.wiring), 0.04};
  }

  bool is_chosen(const std::string& label) const {
    return !settings_.units || std::ranges::any_of(split(*settings_.units, ';'), [&](auto text) {
      return label.find(text) != std::string::npos;
    });
  }

  void print_units() const {
    double best_sgemm = INFINITY;
    const double products = static_cast<double>(size_ * size_ * size_);
    if (settings_.units) print_header({"unit", "G products/s", "of SGEMM", "goal"});

    // By class and goal: each unit's ratio and name.
    std::map<std::pair<std::string, double>, std::multimap<double, std::string>> classes;
    for (const NamedUnit& named : distinct_builtin_units()) {
      if (named.unit.a != named.unit.b && !settings_.mixed) continue;
      if (!is_chosen(named.label())) continue;
      const auto key = class_and_goal(named);
      const double patience = key.second == kHeadlineGoal ? 4 : 0.7;
      const auto [sgemm, seconds] =
          race(sgemm_timer(settings_.threads),
               cube_timer(named.unit, Data::kNormal, settings_.threads), patience);
      best_sgemm = std::min(best_sgemm, sgemm);
      classes[key].emplace(sgemm / seconds, named.label());
      if (!settings_.units) continue;
      print_row({named.label(), fixed(products / seconds / 1e9, 2), fixed(sgemm / seconds, 3),
                 goal_text(fixed(key.second, 2), sgemm / seconds >= key.second)});
    }
    if (classes.empty()) throw Error("no unit's name holds that text");
    std::printf("\nAt its best, SGEMM did %.1f G products a second.\n",
                products / best_sgemm / 1e9);
    if (settings_.units) return;

    print_header({"wiring", "units", "of SGEMM", "goal", "the slowest"});
    for (const auto& [key, units] : classes) {
      const auto& [least, slowest] = *units.begin();
      const std::string range =
          fixed(least, 3) + (units.size() > 1 ? " to " + fixed(units.rbegin()->first, 3) : "");
      print_row({key.first, concat(units.size()), range,
                 goal_text(fixed(key.second, 2), least >= key.second),
                 units.size() > 1 ? slowest : ""});
    }
  }

  Settings settings_;
  std::size_t size_;
};

}  // namespace
}  // namespace mmalab

int main(int argc, char** argv) {
  // OpenBLAS has read this before main(), and it can force slower kernels on the baseline.
  if (std::getenv("OPENBLAS_CORETYPE") != nullptr) {
    unsetenv("OPENBLAS_CORETYPE");
    execvp(argv[0], argv);
    std::perror("gemm_benchmark: cannot start again without OPENBLAS_CORETYPE");
    return 2;
  }
  try {
    mmalab::Benchmark(mmalab::read_settings({argv + 1, argv + argc})).run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemm_benchmark: %s\n", error.what());
    return dynamic_cast<const mmalab::Error*>(&error) != nullptr ? 2 : 1;
  }
}
