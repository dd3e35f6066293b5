// Raw codes as bare hex words, as Verilog's $readmemh reads and $writememh writes them.
#pragma once

#include "matrix/files/input_file.h"

namespace mmalab {

// Each line with a word is a row.
Array read_hex(const InputFile& file);

// Whether the file starts with hex words alone, all of them as long as some format's code.
bool looks_like_hex(const InputFile& file);

}  // namespace mmalab
