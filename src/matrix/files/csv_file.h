// Matrices as delimited text. docs/matrices.md lists what is read and what is refused.
#pragma once

#include "matrix/files/input_file.h"
#include "matrix/files/text_reading.h"
#include "support/output_file.h"

namespace mmalab {

Array read_csv(const InputFile& file, const TextReading& reading = {});

// Values as the shortest decimals that read back exactly, and raw codes in hex.
void write_csv(const Array& array, OutputFile& output);

}  // namespace mmalab
