#include "matrix/verify/digest.h"

#include <openssl/evp.h>

#include <array>

#include "matrix/arrays/conversion.h"
#include "matrix/files/npy_file.h"

namespace mmalab {

std::string sha256_of(const Array& array) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  const auto require = [](bool worked) {
    if (!worked) throw Error("OpenSSL cannot compute a SHA-256");
  };
  require(context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1);
  std::vector<unsigned char> bytes;
  for_each_run(array, nullptr, [&](auto, auto, std::span<Code> run) {
    bytes.resize(run.size() * array.item_bytes);
    unsigned char* next = bytes.data();
    for (const Code code : run) {
      for (int i = 0; i < array.item_bytes; ++i)
        *next++ = static_cast<unsigned char>(code >> 8 * i);
    }
    require(EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1);
  });
  std::array<unsigned char, 32> digest{};
  require(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
  std::string text;
  for (const unsigned char byte : digest) append_hex(text, byte, 8);
  return text;
}

std::string parse_sha256(std::string_view text) {
  std::string digest = lower_case(trim(text));
  if (digest.size() != 64 || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error(quoted_text(text), " is not a SHA-256, which has 64 hex digits");
  }
  return digest;
}

bool has_digest(const Array& d, const std::string& digest) {
  if (sha256_of(d) == digest) return true;
  return d.format && !numpy_kind(*d.format) && holds_values_of(fp32_format(), *d.format) &&
         sha256_of(as_numpy_values(d)) == digest;
}

}  // namespace mmalab
