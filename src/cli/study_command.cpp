// Studies are written in Python (python/mmalab/study). This command finds one, and becomes it.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/console.h"
#include "support/error.h"
#include "support/subprocess.h"

namespace mmalab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSetupScript = "scripts/setup-python";

// Its arguments are the build's package folder, the advice, the program's version, and then the
// study's own. It must parse in any Python 3. The current folder is kept off the path.
constexpr const char* kLauncher = R"(
import sys
_, built, advice, version = sys.argv[:4]
del sys.argv[1:4]
sys.path[:] = ([built] if built else []) + [folder for folder in sys.path if folder]
try:
    if sys.version_info < (3, 11):
        raise ImportError("it is older than 3.11")
    import mmalab
    if mmalab.__version__ != version:
        raise ImportError("its package is version %s, not %s" % (mmalab.__version__, version))
    from mmalab.study.__main__ import main
except ImportError as error:
    sys.stderr.write("mmalab: %s cannot run a study: %s.\n%s\n" % (sys.executable, error, advice))
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
sys.exit(main())
)";

// The checkout that the program was built in, if it still lies there. No path is compiled in, since
// an installed copy must not depend on one.
std::optional<fs::path> checkout_of(const fs::path& program) {
  const fs::path folder = program.parent_path().parent_path();
  std::error_code ignored;
  if (folder.empty() || !fs::exists(folder / kSetupScript, ignored)) return std::nullopt;
  return folder;
}

std::string setup_advice(const std::optional<fs::path>& checkout) {
  return concat(
      "Studies need Python 3.11 with mmalab's package and Matplotlib. To install them, ",
      checkout ? concat("run\n    ", (*checkout / kSetupScript).string())
               : concat("go to the\nsource folder of mmalab ", program_version(), " and run\n    ",
                        kSetupScript, "\n    export MMALAB_PYTHON=\"$PWD/.venv/bin/python\""));
}

fs::path find_python(const std::optional<fs::path>& checkout) {
  const char* chosen = std::getenv("MMALAB_PYTHON");
  if (chosen != nullptr && *chosen != '\0') {
    if (const auto python = find_program(chosen)) return *python;
    throw Error("MMALAB_PYTHON names ", chosen, ", which is not a program");
  }
  if (checkout) {
    if (const auto python = find_program(*checkout / ".venv/bin/python")) return *python;
  }
  if (const auto python = find_program("python3")) return *python;
  throw Error("there is no python3 on PATH.\n", setup_advice(checkout));
}

// A build with the tests has the package beside the program.
std::string built_package(const fs::path& program) {
  const fs::path folder = program.parent_path() / "python";
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder / "mmalab", ignored)) {
    if (entry.path().extension() == ".so") return folder;
  }
  return "";
}

int run_study(const std::vector<std::string>& given) {
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored);
  const auto checkout = checkout_of(program);
  std::vector<std::string> words{find_python(checkout), "-c", kLauncher};
  words.insert(words.end(), {built_package(program), setup_advice(checkout), program_version()});
  if (!program.empty()) words.push_back("--program=" + program.string());
  words.insert(words.end(), given.begin(), given.end());

  // The reference's products are small, and idle BLAS threads would spin beside the engine's.
  setenv("OPENBLAS_NUM_THREADS", "1", 0);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  flush_out();
  execv(arguments[0], arguments.data());
  throw Error("cannot run ", words[0], ": ", std::strerror(errno));
}

}  // namespace

Action define_study(Command& command) {
  auto arguments = std::make_shared<std::vector<std::string>>();
  command.pass_on(*arguments);
  return [arguments] { return run_study(*arguments); };
}

}  // namespace mmalab
