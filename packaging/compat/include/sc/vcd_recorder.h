#pragma once

#include "sc/probe.h"
#include "sc/waves/vcd_recorder.h"
