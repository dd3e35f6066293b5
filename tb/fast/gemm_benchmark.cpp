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
#include "tb/common/hard_matrices.h"
#include "tb/common/test_units.h"
#include "tb/fast/bench_data.h"

namespace mmalab {
namespace {

constexpr const char* kUsage = R"(usage: gemm_benchmark [OPTION]...
  --size N      M, N and K (2048); the other sizes scale with it
  --threads N   for both sides (one for each core)
  --target SET  avx512, avx2, neon or portable, for both sides (the best that runs)
  --goals       the table of goals, and nothing else
  --units TEXT  a row for each built-in unit whose name holds TEXT, and nothing else;
                a semicolon separates several
  --mixed       also the units whose a and b have different formats
  --cpu-time    processor time instead of wall time, for one thread on a busy machine
)";

// Of SGEMM, for every unit that has no higher one.
constexpr double kLeastGoal = 0.04;

struct Settings {
  std::size_t size = 2048;
  int threads = 0;
  std::string target = simd_targets().front();
  std::optional<std::string> units;
  bool goals = false;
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
    } else if (words[i] == "--goals") {
      settings.goals = true;
    } else if (words[i] == "--cpu-time") {
      settings.cpu_time = true;
    } else if (words[i] == "--units" && has_value) {
      settings.units = words[++i];
    } else if (words[i] == "--target" && has_value) {
      settings.target = words[++i];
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

// Left alone, OpenBLAS takes slower kernels on a processor that is newer than itself. It reads
// the variable before main(), so the program has to start again.
void match_openblas_to(const std::string& target, char** argv) {
  const char* core = target == "avx512" ? "SkylakeX" : target == "avx2" ? "Haswell" : nullptr;
  const char* given = std::getenv("OPENBLAS_CORETYPE");
  if (core == nullptr || (given != nullptr && std::string_view(given) == core)) return;
  setenv("OPENBLAS_CORETYPE", core, 1);
  execvp(argv[0], argv);
  throw Error("cannot start again with OPENBLAS_CORETYPE=", core);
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
    std::printf("%d threads, %s; OpenBLAS uses its %s kernels.\n", settings_.threads,
                settings_.target.c_str(), openblas_get_corename());
    if (settings_.units) return print_units();
    if (!settings_.goals) print_other_figures();
    const Ratios ratios = all_ratios();
    print_goals(ratios);
    if (!settings_.goals) print_wirings(ratios);
  }

 private:
  // Of SGEMM, with each unit.
  using Ratios = std::multimap<double, NamedUnit>;

  Shape cube() const { return {size_, size_, size_}; }
  // A 32nd of the work. At the usual size it is one patch, so packing has the share it has there.
  Shape survey_shape() const { return {size_ / 2, size_ / 4, size_ / 4}; }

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

  Timer sgemm_timer(int threads, Shape shape) const {
    return [this, threads, shape] {
      const auto m = static_cast<blasint>(shape.rows);
      const auto k = static_cast<blasint>(shape.depth);
      const auto n = static_cast<blasint>(shape.cols);
      // Made at first use, so that they are not part of the peak memory that is reported.
      static const std::vector<float> a = normal_floats(size_ * size_, 1);
      static const std::vector<float> b = normal_floats(size_ * size_, 2);
      static std::vector<float> d(size_ * size_, 1);
      const auto multiply = [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data(), k, b.data(), n,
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
      print_row({"the same for SGEMM",
                 fixed(race(sgemm_timer(1, cube()), sgemm_timer(2, cube()), 2).speed(), 2), ""});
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

  // The least of many short races is mostly noise, so a slow unit's is replaced by a longer one.
  Race survey(const Unit& unit) const {
    const auto [rows, depth, cols] = survey_shape();
    const Timer sgemm = sgemm_timer(settings_.threads, survey_shape());
    const Timer own =
        gemm_timer(bench_problem(unit, Data::kNormal, rows, depth, cols), settings_.threads);
    const Race quick = race(sgemm, own, 0.04);
    return quick.speed() < 1.1 * kLeastGoal ? race(sgemm, own, 0.7) : quick;
  }

  std::vector<NamedUnit> chosen_units() const {
    std::vector<NamedUnit> units = distinct_builtin_units();
    std::erase_if(units, [&](const NamedUnit& named) {
      const auto is_in_name = [&](auto text) {
        return named.label().find(text) != std::string::npos;
      };
      return (named.unit.a != named.unit.b && !settings_.mixed) ||
             (settings_.units && std::ranges::none_of(split(*settings_.units, ';'), is_in_name));
    });
    if (units.empty()) throw Error("no unit's name holds that text");
    return units;
  }

  std::string survey_text() const {
    const auto [rows, depth, cols] = survey_shape();
    return concat(rows, " x ", depth, " x ", cols);
  }

  void print_units() const {
    const std::vector<NamedUnit> units = chosen_units();
    const auto [rows, depth, cols] = survey_shape();
    const double products = static_cast<double>(rows * depth * cols) / 1e9;
    print_header({"unit, at " + survey_text(), "G products/s", "SGEMM's", "of SGEMM"});
    for (const NamedUnit& named : units) {
      const Race best = survey(named.unit);
      print_row({named.label(), fixed(products / best.seconds, 2),
                 fixed(products / best.baseline, 1), fixed(best.speed(), 3)});
    }
  }

  Ratios all_ratios() const {
    Ratios ratios;
    for (const NamedUnit& named : chosen_units()) ratios.emplace(survey(named.unit).speed(), named);
    return ratios;
  }

  void print_goals(const Ratios& ratios) const {
    const int threads = settings_.threads;
    const bool is_avx512 = settings_.target == "avx512";
    const auto print_goal = [](const std::string& what, double ratio, double goal) {
      print_row({what, fixed(ratio, 3), goal_text(fixed(goal, 2), ratio >= goal)});
    };
    const auto against_sgemm = [&](const std::string& what, const Unit& unit, double goal) {
      const Timer timer = cube_timer(unit, Data::kNormal, threads);
      print_goal(what, race(sgemm_timer(threads, cube()), timer, 3).speed(), goal);
    };
    const auto slowest = [&](Wiring wiring) {
      const auto found = std::ranges::find(
          ratios, wiring, [](const auto& entry) { return entry.second.unit.wiring; });
      return found->second;
    };
    print_header({concat("at ", size_, " cubed"), "of SGEMM", "goal"});
    for (const char* format : {"fp16", "bf16"}) {
      against_sgemm(concat("h100 ", format), builtin_unit("h100", format, "fp32"),
                    is_avx512 ? 0.18 : 0.26);
    }
    const Unit e4m3 = builtin_unit("h100", "e4m3", "fp32");
    against_sgemm("h100 e4m3 `wgmma`", e4m3, is_avx512 ? 0.28 : 0.35);
    print_goal("with `promote=128`, of that",
               race(cube_timer(e4m3, Data::kNormal, threads),
                    cube_timer(e4m3, Data::kNormal, threads, "promote=128"), 4)
                   .speed(),
               0.9);
    for (const auto& [wiring, goal] :
         {std::pair(Wiring::kInteger, 0.5), std::pair(Wiring::kScaled4, 0.15),
          std::pair(Wiring::kSplit, 0.08)}) {
      const NamedUnit named = slowest(wiring);
      against_sgemm(concat("the slowest `", name_in(kWiringNames, wiring), "`: ", named.label()),
                    named.unit, goal);
    }
    const auto& [least, named] = *ratios.begin();
    print_goal(concat("the slowest unit, at ", survey_text(), ": ", named.label()), least,
               kLeastGoal);
  }

  void print_wirings(const Ratios& ratios) const {
    print_header({"wiring, at " + survey_text(), "units", "of SGEMM", "the slowest"});
    for (const auto& [name, wiring] : kWiringNames) {
      Ratios own = ratios;
      std::erase_if(
          own, [kept = wiring](const auto& entry) { return entry.second.unit.wiring != kept; });
      if (own.empty()) continue;
      print_row({std::string(name), concat(own.size()),
                 concat(fixed(own.begin()->first, 3), " to ", fixed(own.rbegin()->first, 3)),
                 own.begin()->second.label()});
    }
  }

  Settings settings_;
  std::size_t size_;
};

}  // namespace
}  // namespace mmalab

int main(int argc, char** argv) {
  try {
    const mmalab::Settings settings = mmalab::read_settings({argv + 1, argv + argc});
    const mmalab::ScopedSimdTarget scope(settings.target);
    mmalab::match_openblas_to(settings.target, argv);
    mmalab::Benchmark(settings).run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemm_benchmark: %s\n", error.what());
    return dynamic_cast<const mmalab::Error*>(&error) != nullptr ? 2 : 1;
  }
}
